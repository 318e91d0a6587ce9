"""Runs genlab, and reads what it wrote."""

import csv
import shlex
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from .markdown import command

ROOT = Path(__file__).resolve().parents[2]
# The BC6H and BC7 encoders: Mesa does not finish them, and they would take most of any run's time.
HUGE = "compress_bc[67]*"

Row = dict[str, str]


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def output_of(*words: object, cwd: Path = ROOT) -> str:
    line = [str(word) for word in words]
    print(shlex.join(line), file=sys.stderr)
    return subprocess.run(line, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def name_of(row: Row) -> str:
    return f"{row['suite']}/{row['shader']}"


def traffic(row: Row) -> int:
    return int(row["spills"]) + int(row["fills"])


def ratio(row: Row, base: Row) -> float:
    return float(row["cycles_per_invocation"]) / float(base["cycles_per_invocation"])


def interval(row: Row) -> str:
    """A row of summary.csv against the baseline in its setting."""
    if not row["setting_low"]:
        return f"{float(row['setting_ratio']):.3g}"
    return "{:.3f} ({:.3f} to {:.3f})".format(*(float(row[f"setting_{part}"]) for part in ("ratio", "low", "high")))


@dataclass
class Run:
    folder: Path
    # As a reader would type it.
    command: str

    def rows(self) -> list[Row]:
        return read(self.folder / "results.csv")

    def summary(self) -> list[Row]:
        return read(self.folder / "summary.csv")

    def by_shader(self, *axes: str, **only: str) -> dict[str, dict[tuple[str, ...], Row]]:
        """Among the rows with the values of `only`, those of each shader that is ok in all, by the values of `axes`."""
        shaders: dict[str, dict[tuple[str, ...], Row]] = defaultdict(dict)
        for row in self.rows():
            if all(row[column] == value for column, value in only.items()):
                shaders[name_of(row)][tuple(row[axis] for axis in axes)] = row
        return {name: rows for name, rows in shaders.items() if all(row["status"] == "ok" for row in rows.values())}


@dataclass
class Runner:
    program: Path
    work: Path
    # An interpreter that has genlab's package.
    python: Path | None = None

    def __post_init__(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)

    def genlab(self, out: str, line: str, cwd: Path = ROOT) -> Run:
        """A wrong or crashed cell gives an exit status that stops the measurement."""
        words = shlex.split(line)
        output_of(self.program, *words, "--out", self.work / out, cwd=cwd)
        return Run(self.work / out, command("genlab", *words, "--out", out))
