"""What Python costs, and what a trained policy gains."""

import json
import os
import shutil
import sys
from pathlib import Path

from .markdown import Blocks, command, names, paragraphs, table
from .runs import ROOT, Run, Runner, interval, output_of, traffic


def interpreter(runner: Runner) -> Path:
    """One that has the package: the given one, or else a release build of this checkout."""
    if not runner.python:
        output_of(sys.executable, "-m", "venv", runner.work / "venv")
        output_of(runner.work / "venv/bin/pip", "install", "--quiet", f"{ROOT}[examples]")
        runner.python = runner.work / "venv/bin/python"
    return runner.python


def overhead(runner: Runner) -> Blocks:
    script = "python/benches/overhead.py"
    found = json.loads(output_of(interpreter(runner), script))
    hooks = [
        [f"`{name}`", round(it["decisions"]), f"{it['candidates']:.0f}", f"{it['microseconds']:.1f}"]
        for name, it in found["hooks"].items()
    ]
    episodes = [
        [*(f"`{word}`" for word in name.split()), it["shaders"], f"{it['ratio']:.2f}", f"{it['worst']:.2f}"]
        for name, it in found["episodes"].items()
    ]
    return {
        "python-overhead": paragraphs(
            command("python3", script),
            table(["Hook", "Decisions", "Mean candidates", "Microseconds a decision"], hooks),
            table(["Environment", "Reward", "Shaders", "An episode over its cell in Rust", "Worst"], episodes),
        )
    }


def learned(runner: Runner) -> Blocks:
    script, python, out = "examples/train_eviction.py", interpreter(runner), runner.work / "trained"
    shutil.rmtree(out, ignore_errors=True)
    before = os.times()
    output_of(python, script, "--out", out)
    after = os.times()
    minutes = (after.children_user + after.children_system - before.children_user - before.children_system) / 60
    run = Run(out, command("python3", script, "--out", "trained"))
    rows = run.summary()
    lines = [[f"`{row['allocator']}`", interval(row), traffic(row)] for row in rows]
    header = ["Allocator", f"Cycles at 64 registers, n = {rows[0]['n']}", "Spills and fills"]
    finding = (
        f"The held-out suites are {names({row['suite'] for row in run.rows()})}. "
        f"Training and this comparison take {minutes:.1f} minutes of CPU time."
    )
    return {"python-learned": paragraphs(run.command, table(header, lines), finding)}
