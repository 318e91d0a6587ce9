"""Generated programs on every device: how many cells gave the reference's bytes."""

from collections import Counter

from devices import DEVICES, mesa_name

from .markdown import Blocks, command, paragraphs, table
from .runs import Runner
from .targets import BASELINE, TARGETS

CELLS = 21_600
MATRIX = {
    "allocator": ["ssa", "coloring", "linear-scan", "timed", "poletto"],
    "scheduler": ["adaptive", "latency"],
    "grf": ["48", "64", "128"],
}
# Small programs, each with one workgroup, since these cells are for checking and not for timing.
SHAPE = "--size 16 --pressure 20 --divergence 0.6"
WORKLOAD = "format_version = 1\ngroups = [1]\n"


def on_every_device(runner: Runner) -> Blocks:
    lines = []
    for target in (it for it in TARGETS if it != BASELINE):
        matrix = MATRIX | {"simd": [str(it) for it in (8, 16, 32) if it >= DEVICES[mesa_name(target)].narrowest]}
        count = CELLS
        for values in matrix.values():
            count //= len(values)
        programs = runner.genlab(f"generated/{count}", f"corpus generate --count {count} {SHAPE}").folder
        for program in programs.glob("*.wgsl"):
            program.with_name(f"{program.name}.workload.toml").write_text(WORKLOAD, encoding="utf-8")
        flags = " ".join(f"--{axis} {','.join(values)}" for axis, values in matrix.items())
        run = runner.genlab(f"generated/{target}", f"run generated/{count} --device {target} {flags}", cwd=runner.work)
        statuses = Counter(row["status"] for row in run.rows())
        ok = statuses.pop("ok")
        others = ", ".join(f"{cells:,} `{status}`" for status, cells in statuses.most_common())
        lines.append([f"`{target}`", count, ok, others or "none"])
    figures = table(["Device", "Programs", "Cells `ok`", "Other cells"], lines)
    return {"generated": paragraphs(command("tools/measure", "generated"), figures)}
