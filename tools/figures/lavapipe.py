"""The outputs of the graphics stages beside lavapipe's."""

import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from .markdown import Blocks, command, names, paragraphs, table
from .runs import ROOT, Runner

VERDICTS = "agrees", "rounding", "differs", "not run"
STAGES = {".vert": "Vertex", ".geom": "Geometry", ".frag": "Fragment"}


def draws(runner: Runner) -> Blocks:
    runner.genlab("shaders", "corpus fetch")
    tool, paths = "tools/peers/compare-draws", ("builtin:graphics", "shaders")
    # Its exit status only repeats the verdicts.
    words: list[str | Path] = [ROOT / tool, *paths, "--genlab", runner.program]
    printed = subprocess.run(words, cwd=runner.work, check=False, stdout=subprocess.PIPE, text=True).stdout
    if not re.search(r"^agrees: \d+,", printed, re.MULTILINE):
        raise OSError(f"{tool} did not finish")
    (runner.work / "draws.txt").write_text(printed, encoding="utf-8")
    counts: Counter[tuple[str, str]] = Counter()
    shaders: dict[str, list[str]] = defaultdict(list)
    for verdict, path in re.findall(rf"^({'|'.join(VERDICTS)}) +(\S+?): ", printed, re.MULTILINE):
        shader = Path(path.removesuffix(".spv"))
        counts[shader.suffix, verdict] += 1
        shaders[verdict].append(shader.name)
    lines = [[stage, *(counts[suffix, verdict] for verdict in VERDICTS)] for suffix, stage in STAGES.items()]
    return {
        "draws": paragraphs(
            command(tool, *paths),
            table(["Stage", *(f"`{verdict}`" for verdict in VERDICTS)], lines),
            f"These differ: {names(shaders['differs'])}. Not run: {names(shaders['not run'])}.",
        )
    }
