"""How long genlab itself takes."""

import os
import re
import shutil
import time
from collections import Counter
from pathlib import Path

from .markdown import Blocks, command, listing, paragraphs, table
from .runs import Runner, name_of, output_of, traffic


def processor() -> str:
    match = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"), re.MULTILINE)
    return match[1] if match else "an unnamed processor"


def default_run(runner: Runner) -> Blocks:
    # A run that is resumed takes no time.
    shutil.rmtree(runner.work / "default", ignore_errors=True)
    start, cpu = time.monotonic(), os.times()
    run = runner.genlab("default", "run --no-cache --jobs 2")
    clock, after = time.monotonic() - start, os.times()
    seconds = after.children_user + after.children_system - cpu.children_user - cpu.children_system
    rows = run.rows()
    statuses = ", ".join(f"{count} `{status}`" for status, count in Counter(row["status"] for row in rows).items())
    spilling = {name_of(row) for row in rows if row["status"] == "ok" and traffic(row)}
    finding = (
        f"Of {len(rows)} cells: {statuses}. {len(spilling)} of the {len(set(map(name_of, rows)))} shaders spill in some "
        f"cell. It takes {clock:.0f} s by the clock and {seconds:.0f} s of CPU time, on two cores of {processor()}."
    )
    return {"default-run": paragraphs(run.command, finding)}


def scaling(_: Runner) -> Blocks:
    words = "cargo", "bench", "--bench", "scaling"
    growth = output_of(*words).partition("Growth for ten times the instructions:\n")[2]
    return {"scaling": paragraphs(command(*words), listing(growth))}


def simulator(_: Runner) -> Blocks:
    words = "cargo", "bench", "--bench", "simulator"
    printed = output_of(*words)
    # Criterion prints a low, a best and a high estimate.
    rates = re.findall(r"^simulate/(\w+)\s+time:.*\n\s+thrpt:\s+\[\S+ \S+ ([\d.]+) Melem/s", printed, re.MULTILINE)
    lines = [["Million instructions a second", *(f"{float(rate):.0f}" for _, rate in rates)]]
    beside_lavapipe = printed.strip().splitlines()[-1]
    finding = f"{beside_lavapipe[0].upper()}{beside_lavapipe[1:]}."
    return {"simulator": paragraphs(command(*words), table(["", *(f"`{name}`" for name, _ in rates)], lines), finding)}
