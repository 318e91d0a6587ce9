"""Each device beside Mesa's compiler for it."""

import shlex
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from devices import DEVICES, mesa_name
from mesa_side import ROUNDING, Compiler, binaries, has_only, is_rounding, reference
from versus_figures import Comparison, Pairs, fits

from .markdown import Blocks, command, names, paragraphs, table
from .runs import HUGE, Runner, name_of, traffic

TARGETS = list(dict.fromkeys(device.target for device in DEVICES.values()))
BASELINE = "gen9"
HEADER = [
    "Device",
    "Shaders `ok`",
    "Mesa's binaries that run",
    f"Of those, within {ROUNDING:g}",
    "Instructions",
    "Cycles",
    "Spills and fills",
]


def compare(runner: Runner, shaders: Path, target: str, width: int, stage: str | None = None) -> Comparison:
    """The folder is as versus-mesa has it, and Mesa compiles only what it lacks."""
    name = mesa_name(target)
    out = f"devices/{name}/corpus-{width}"
    files = {key: path for key, path in binaries(shaders, [HUGE]).items() if not stage or has_only(stage, path)}
    Compiler(reference(), name).update(runner.work / out, files, str(width))
    words = ["run", shaders, "--exclude", HUGE, "--allocator", "ssa", "--scheduler", "adaptive", "--simd", width]
    words += ["--device", target, "--grf", DEVICES[name].most_registers, "--mesa-dumps", runner.work / out / "dumps"]
    words += ["--waves", 1, *(["--stage", stage] if stage else [])]
    runner.genlab(f"{out}/run", shlex.join(map(str, words)))
    return Comparison(runner.work / out)


def mean_ratio(pairs: Pairs, column: str) -> str:
    ratios = [float(ours[column]) / float(theirs[column]) for ours, theirs in pairs if fits(theirs)]
    return f"{geometric_mean(ratios):.3f}" if ratios else ""


def spill_ratio(pairs: Pairs) -> str:
    ours, theirs = (sum(traffic(pair[side]) for pair in pairs) for side in (0, 1))
    return f"{ours / theirs:.3f} ({ours:,} / {theirs:,})" if theirs else f"{ours:,} / 0"


def agreeing(run: Comparison) -> set[str]:
    return {name_of(row) for row in run.rows if row["status"] == "external" and is_rounding(row["detail"])}


def line(target: str, run: Comparison, tight: Comparison) -> list[object]:
    """`tight` is the run that spills are counted in."""
    theirs = [row for row in run.rows if row["allocator"] == "mesa"]
    ok = f"{len(run.ours)} of {len(run.rows) - len(theirs)}"
    ran = f"{sum(row['status'] == 'external' for row in theirs)} of {len(theirs)}"
    pairs = run.with_simulated_binaries()
    ratios = mean_ratio(pairs, "instructions"), mean_ratio(pairs, "cycles")
    return [f"`{target}`", ok, ran, len(agreeing(run)), *ratios, spill_ratio(tight.with_simulated_binaries())]


def against_mesa(runner: Runner) -> Blocks:
    shaders = runner.work / "shaders"
    runner.genlab("shaders", "corpus fetch")
    runs = {target: compare(runner, shaders, target, 16) for target in TARGETS}
    wide = [target for target in TARGETS if DEVICES[mesa_name(target)].narrowest == 16]
    tight = runs | {target: compare(runner, shaders, target, 32, "compute") for target in wide}
    lost = {target: agreeing(runs[BASELINE]) - agreeing(run) for target, run in runs.items()}
    alike = defaultdict[str, list[str]](list)
    for name in sorted(set[str]().union(*lost.values())):
        alike[", ".join(f"`{target}`" for target, some in lost.items() if name in some)].append(Path(name).stem)
    notes = [f"{names(shaders)} on {targets}" for targets, shaders in alike.items()]
    note = f"Within {ROUNDING:g} from Mesa's code for `{BASELINE}`, but not elsewhere: {'; '.join(notes) or 'none'}."
    figures = table(HEADER, (line(target, runs[target], tight[target]) for target in TARGETS))
    titled = {f"`{target}`": run for target, run in runs.items()}
    titled |= {f"`{target}` at SIMD32": tight[target] for target in wide}
    failures = {title: "; ".join(run.left_out()) for title, run in titled.items()}
    left_out = [f"Left out on {title}: {some}." for title, some in failures.items() if some]
    return {"devices": paragraphs(command("tools/measure", "devices"), figures, note, *left_out)}
