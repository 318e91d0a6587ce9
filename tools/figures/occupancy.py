"""Registers against threads, and the allocator study on every device."""

import shutil
from collections import defaultdict
from statistics import geometric_mean, mean

from .markdown import Blocks, paragraphs, table
from .runs import ROOT, Row, Runner, ratio, traffic

BASELINE = "ssa:early-fills=false"


def policies(runner: Runner) -> Blocks:
    run = runner.genlab("occupancy", "run --experiment experiments/occupancy.toml")
    shutil.copy(run.folder / "plots/occupancy.svg", ROOT / "docs/occupancy.svg")
    header, lines = ["`--grf`"], defaultdict[str, list[str]](list)
    for width in dict.fromkeys(row["simd_requested"] for row in run.rows()):
        every = run.by_shader("grf_budget", simd_requested=width).values()
        shaders = [{budget: row for (budget,), row in rows.items()} for rows in every]
        header += [
            f"SIMD{width}, n = {len(shaders)}: over the best",
            "Worst",
            "Over `mesa`",
            "Threads",
            "Shaders that spill",
        ]
        for budget in shaders[0]:
            distances = [max(ratio(rows[budget], rows[it]) for it in rows if it.isdigit()) for rows in shaders]
            lines[budget] += [
                f"{geometric_mean(distances):.3f}",
                f"{max(distances):.2f}",
                f"{geometric_mean(ratio(rows[budget], rows['mesa']) for rows in shaders):.3f}",
                f"{mean(float(rows[budget]['threads_per_eu']) for rows in shaders):.1f}",
                str(sum(traffic(rows[budget]) > 0 for rows in shaders)),
            ]
    return {"occupancy": paragraphs(run.command, table(header, [[f"`{name}`", *it] for name, it in lines.items()]))}


def allocators_by_device(runner: Runner) -> Blocks:
    line = "run --experiment experiments/devices.toml --grf 64 --max-instructions 2500 --waves 2"
    run = runner.genlab("every-device", line)
    devices: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in run.summary():
        devices[row["device"]][row["allocator"]] = row

    def cell(row: Row) -> str:
        return ("**{:.3f}**" if row["verdict"] == "real" else "{:.3f}").format(float(row["setting_ratio"]))

    others = [name for name in next(iter(devices.values())) if name != BASELINE]
    lines = [[f"`{name}`", rows[BASELINE]["n"], *(cell(rows[it]) for it in others)] for name, rows in devices.items()]
    header = ["Device", "Shaders", *(f"`{name}`" for name in others)]
    return {"allocators-by-device": paragraphs(run.command, table(header, lines))}
