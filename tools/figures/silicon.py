"""The simulator against published measurements of real GPUs."""

import textwrap

from .markdown import Blocks, paragraphs, table
from .runs import Runner, read


def correlation(runner: Runner, name: str, flags: str) -> tuple[str, dict[str, dict[str, str]]]:
    """One device's commands, table and worst point; and the rows of its summary, by group."""
    run = runner.genlab(name, f"correlate{flags}")
    groups = {row["group"]: row for row in run.summary()}
    other = runner.genlab(f"{name}-other", f"correlate{flags} --allocator coloring --scheduler pressure")
    errors = {row["group"]: f"{row['error_percent']}%" for row in other.summary()}
    lines = [
        [name, row["points"], row["within_10_percent"], row["mean_ratio"], f"{row['error_percent']}%", errors[name]]
        for name, row in groups.items()
    ]
    header = ["", "Points", "Within 10%", "Simulated over published", "Mean absolute error", "With the other code"]
    measured = [row for row in read(run.folder / "points.csv") if row["basis"] == "measured"]
    worst = max(measured, key=lambda row: abs(float(row["ratio"]) - 1))
    finding = f"The worst point is `{worst['test']}` on the {worst['measured_on']}, at {float(worst['ratio']):.2f}."
    return paragraphs(f"{run.command}\n{other.command}", table(header, lines), finding), groups


def against_silicon(runner: Runner) -> Blocks:
    text, groups = correlation(runner, "silicon", "")
    whole, held = groups["all measured"], groups["hold"]
    limit = (
        f"- **Cycles are off by {float(whole['error_percent']):.0f}% on average** from {whole['points']} "
        f"[published timings](docs/results.md#against-real-hardware) of microbenchmarks on Gen9 GPUs, and by "
        f"{float(held['error_percent']):.0f}% on the {held['points']} that no constant was fitted to. **The cost of a "
        "spill is unmeasured**, as are the latencies of the caches, DRAM and the sampler, which are uncertain by a "
        "factor of 2 to 4. No Intel GPU has run genlab's code, and a tie-break moves cycles by a few percent."
    )
    return {
        "silicon": text,
        "silicon-gen11": correlation(runner, "silicon-gen11", " --device gen11")[0],
        "silicon-headline": textwrap.fill(limit, 130, subsequent_indent="  ", break_on_hyphens=False),
    }
