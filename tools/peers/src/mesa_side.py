"""Keeps a folder with Mesa's figures and dumps for a set of shaders, and compiles only what it lacks.

Mesa takes most of a comparison's time, and its answers do not change with genlab. So each row of mesa.csv has a hash of
all that it was made from, in the column `inputs`.
"""

import csv
import glob
import hashlib
import io
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import anv_26
import reflect
from figures.runs import ROOT, Row, output_of, read
from host import Failure

MESA_COMPILE = Path(__file__).resolve().parents[1] / "mesa-compile"
REFERENCE = ROOT / "target/mesa"
# So many shaders are compiled between two saves, which is the most that an interruption loses.
BATCH = 24
# Floats that differ by less are put down to rounding.
ROUNDING = 1e-4


def mesa_name(row: Row, names: set[str]) -> str | None:
    """Mesa names a shader by its path below the given folder, and genlab by as much of its path as tells it apart."""
    ours = f"/{row['suite']}/{row['shader']}"
    spellings = ours, f"{ours}:{row['entry']}"
    deep = [name for name in names if f"/{name}".endswith(spellings)]
    shallow = [name for name in names if any(spelling.endswith(f"/{name}") for spelling in spellings)]
    return min(deep, key=len, default=None) or max(shallow, key=len, default=None)


def is_rounding(detail: str) -> bool:
    """Whether the `detail` of a row of Mesa's shows at most rounding."""
    floats = re.search(r"largest float difference (\S+),", detail)
    return "integer difference" not in detail and (not floats or float(floats[1]) < ROUNDING)


def version_of(mesa: Path | None) -> str:
    """That of a folder from get-mesa, or of the system's Mesa."""
    return output_of(MESA_COMPILE, "--mesa-version", *(["--mesa", mesa] if mesa else [])).strip()


def reference() -> Path:
    """The Mesa that the project's figures are of."""
    if not (REFERENCE / "VERSION").exists():
        output_of(ROOT / "tools/peers/get-mesa", REFERENCE)
    return REFERENCE


def binaries(folder: Path, leave_out: list[str]) -> dict[str, Path]:
    names = [path.relative_to(folder) for path in folder.rglob("*.spv")]
    kept = [name for name in names if not any(fnmatch(part, glob) for part in name.parts for glob in leave_out)]
    if not kept:
        raise OSError(f"{folder} has no .spv file to compare")
    return {str(name): folder / name for name in kept}


def has_only(stage: str, shader: Path) -> bool:
    with suppress(Failure):
        return {entry.stage for entry in reflect.entry_points(shader.read_bytes())} == {stage}
    return False


class Compiler(NamedTuple):
    """A Mesa, and the options of mesa-compile that hold for all widths."""

    mesa: Path | None
    device: str = "skl"
    repeat: int = 0
    spilling_rate: int | None = None
    timeout: float = 900

    def flags(self, width: str) -> list[str]:
        flags = ["--repeat", str(self.repeat)] + ([] if width == "auto" else ["--simd", width])
        flags += [] if self.spilling_rate is None else ["--spilling-rate", str(self.spilling_rate)]
        return flags + ([] if self.device == "skl" else ["--device", self.device])

    def update(self, folder: Path, shaders: dict[str, Path], width: str) -> None:
        """Vertex shaders get their one width, whatever is asked for."""
        (folder / "dumps").mkdir(parents=True, exist_ok=True)
        vertex = {name: path for name, path in shaders.items() if has_only("vertex", path)}
        others = {name: path for name, path in shaders.items() if name not in vertex}
        update(folder, others, self.mesa, self.flags(width), self.timeout)
        update(folder, vertex, self.mesa, self.flags("auto"), self.timeout)


def update(folder: Path, shaders: dict[str, Path], mesa: Path | None, flags: list[str], timeout: float) -> None:
    """`shaders` are files by name, and `flags` those of mesa-compile that can change its answers."""
    version = version_of(mesa)

    def inputs(name: str, timed_out: bool) -> str:
        settings = version, anv_26.FORMAT_VERSION, flags, timeout if timed_out else None
        return hashlib.sha256(repr(settings).encode() + shaders[name].read_bytes()).hexdigest()[:16]

    def file_of(row: Row) -> str:
        return row["shader"].rpartition(".spv")[0] + ".spv"

    def is_current(row: Row) -> bool:
        has_dump = row["status"] != "ok" or any(dumps_of(folder, file_of(row)))
        return has_dump and row.get("inputs") == inputs(file_of(row), row["status"] == "timeout")

    table = folder / "mesa.csv"
    rows = read(table) if table.exists() else []
    stale = {file_of(row) for row in rows if file_of(row) in shaders and not is_current(row)}
    rows = [row for row in rows if file_of(row) not in stale]
    missing = sorted(shaders.keys() - map(file_of, rows))
    for start in range(0, len(missing), BATCH):
        batch = {name: shaders[name] for name in missing[start : start + BATCH]}
        fresh = compile_batch(folder, batch, [*flags, "--timeout", timeout, *(["--mesa", mesa] if mesa else [])])
        rows += [row | {"mesa": version, "inputs": inputs(file_of(row), row["status"] == "timeout")} for row in fresh]
        save(table, rows)


def dumps_of(folder: Path, name: str) -> list[Path]:
    stem = glob.escape(name.removesuffix(".spv"))
    patterns = [f"{stem}.{entry}simd*" for entry in ("", "compute.*.", "vertex.*.", "fragment.*.")]
    return [path for pattern in patterns for path in (folder / "dumps").glob(pattern)]


def compile_batch(folder: Path, shaders: dict[str, Path], flags: Sequence[object]) -> list[Row]:
    with tempfile.TemporaryDirectory() as staged:
        for name, path in shaders.items():
            # Mesa may now choose another width, and the old one must not stay beside it.
            for dump in dumps_of(folder, name):
                dump.unlink()
            Path(staged, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, Path(staged, name))
        try:
            printed = output_of(MESA_COMPILE, staged, "--dump", folder / "dumps", *flags)
        except subprocess.CalledProcessError as failure:
            # It also fails if it has a row for each shader, and none is ok.
            if len(failure.stdout.splitlines()) <= len(shaders):
                raise
            printed = failure.stdout
    return list(csv.DictReader(io.StringIO(printed)))


def save(table: Path, rows: list[Row]) -> None:
    unfinished = table.with_suffix(".tmp")
    with unfinished.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[-1]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(sorted(rows, key=lambda row: row["shader"]))
    unfinished.replace(table)
