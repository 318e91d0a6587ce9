"""genlab beside Mesa's Intel compiler."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from statistics import correlation, geometric_mean

from .markdown import Blocks, command, listing, names, paragraphs, table
from .runs import HUGE, ROOT, Runner, name_of, output_of, read, traffic

# The README's name for each row that it repeats.
HEADLINES = {
    "Spills and fills at SIMD16, total": "Spills and fills at SIMD16, total",
    "Cycles at `--simd auto` where Mesa does not spill": "Simulated cycles of compute shaders, where Mesa does not spill",
    "Cycles at `--simd auto` where it does": "The same where it does",
    "SPIR-V to binary in ms, compute at SIMD16": "Time from SPIR-V to binary, compute at SIMD16",
}
# Floats that differ by less are put down to rounding.
ROUNDING = 1e-4


def against_mesa(runner: Runner) -> Blocks:
    shaders, out = runner.work / "shaders", runner.work / "versus"
    fetch = runner.genlab("shaders", "corpus fetch")
    versus = "tools/peers/versus-mesa"
    printed = output_of(ROOT / versus, shaders, "--leave-out", HUGE, "--out", out, "--genlab", runner.program)
    commands = f"{fetch.command}\n{command(versus, 'shaders', '--leave-out', HUGE, '--out', 'versus')}"
    cells = {line.split(" | ")[0][2:]: line.split(" | ") for line in printed.splitlines() if line.startswith("| ")}
    headlines = [[title, cells[row][1], f"{float(cells[row][4]):.2f}"] for row, title in HEADLINES.items()]
    files = "corpus-auto/run/results.csv", "corpus-auto/mesa.csv"
    sizes = output_of(ROOT / "tools/peers/compare-code", *(out / file for file in files))
    return {
        "mesa": paragraphs(commands, printed.strip()),
        "mesa-headlines": table(["", "Shaders", "genlab over Mesa"], headlines),
        "code-size": paragraphs(
            command("tools/peers/compare-code", *(f"versus/{file}" for file in files)),
            listing("\n".join(line for line in sizes.splitlines() if re.match(r"\s+(instructions|worst|best)", line))),
        ),
        "brw": brw(runner, out),
        "mesa-binaries": binaries(out),
    }


def ranks(values: Sequence[int]) -> list[float]:
    """Equal values share the mean of their ranks."""
    return [sum(other < value for other in values) + (values.count(value) - 1) / 2 for value in values]


def brw(runner: Runner, out: Path) -> str:
    printed = [row for row in read(out / "corpus-16/mesa.csv") if row["status"] == "ok" and row["simd"] == "16"]
    theirs = {row["shader"]: traffic(row) for row in printed if traffic(row)}
    paths = shlex.join(str(out / "corpus" / name) for name in theirs)
    run = runner.genlab("brw", f"run {paths} --allocator brw --scheduler lifo --grf 128 --waves 1")
    # Mesa counts accesses to private arrays as spills.
    rows = [row for row in run.rows() if row["status"] == "ok" and row["private_bytes"] == "0"]
    both = [(traffic(row), theirs[name_of(row)]) for row in rows if traffic(row)]
    ratios = [ours / mesas for ours, mesas in both]
    spearman = correlation(*(ranks(side) for side in zip(*both, strict=True)))
    return table(
        ["Mesa spills", "`brw` does too", "Rank correlation", "`brw` over Mesa", "Range"],
        [
            [
                f"{len(rows)} shaders",
                len(both),
                f"{spearman:.2f}",
                f"{geometric_mean(ratios):.2f}",
                f"{min(ratios):.2f} to {max(ratios):.1f}",
            ]
        ],
    )


def binaries(out: Path) -> str:
    rows = [row for row in read(out / "corpus-auto/run/results.csv") if row["allocator"] == "mesa"]
    ran = {name_of(row): row["detail"] for row in rows if row["status"] == "external"}
    equal = {name for name, detail in ran.items() if "no difference" in detail}
    close = {
        name
        for name, detail in ran.items()
        if (floats := re.search(r"largest float difference (\S+),", detail))
        and float(floats[1]) < ROUNDING
        and "integer difference" not in detail
    }
    other = ran.keys() - equal - close
    return table(
        ["Binaries", "Run to their end", "Equal the reference", f"Floats within {ROUNDING:g}", "Differ more"],
        [[len(rows), len(ran), len(equal), len(close), f"{len(other)}: {names(other)}"]],
    )
