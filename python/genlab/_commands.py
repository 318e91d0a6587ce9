"""Whole commands of genlab."""

import csv
import pathlib
import signal
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any, NoReturn, TypeAlias, Unpack

from . import _native
from ._flags import Line, Path, RunFlags, Several, TuneFlags, each, tell
from ._parameters import Choice
from ._policies import Policy
from ._rows import Row, row_of

Progress: TypeAlias = Callable[[int, int], object]

_native.declare_host(_native.__file__, [sys.executable, "-m", "genlab"], [])


class Results(list[Row]):
    """The rows of a run. `summary` is what `genlab run` prints."""

    summary: str


@dataclass(frozen=True)
class Tuned:
    """A finished search. `best` has the winner, with its device and width, as keyword arguments for `run`."""

    summary: str = field(repr=False)
    best: dict[str, Any]
    trials: list[dict[str, Any]] = field(repr=False)

    def __str__(self) -> str:
        return self.summary


@contextmanager
def _folder(out: Path | None) -> Iterator[pathlib.Path]:
    if out is not None:
        yield pathlib.Path(out)
        return
    with TemporaryDirectory(prefix="genlab-", ignore_cleanup_errors=True) as temporary:
        yield pathlib.Path(temporary)


def run(
    paths: Several[Path] | None = None,
    *,
    out: Path | None = None,
    policies: Iterable[Policy] = (),
    progress: Progress | None = None,
    **flags: Unpack[RunFlags],
) -> Results:
    """Runs every shader under every configuration. With `out`, it writes the results and the report there, and resumes.

    `policies` are those that only a text or an experiment file names. `progress` is told the cells done, and in all.
    """
    line = Line(flags, RunFlags, paths, policies)
    with _folder(out) as folder:
        rows, summary = _native.run([f"--out={folder}", *line.words], line.declared(), out is not None, tell, progress)
    results = Results(map(row_of, rows))
    results.summary = summary
    return results


def tune(
    paths: Several[Path] | None = None,
    *,
    trials: int,
    out: Path | None = None,
    policies: Iterable[Policy] = (),
    progress: Progress | None = None,
    **flags: Unpack[TuneFlags],
) -> Tuned:
    """Searches parameters, and tests the winner on held-out suites.

    Without `parameter`, they are those that the policies declare and have not set, if there are any.
    """
    line = Line(flags, TuneFlags, paths, policies)
    own = [
        f"--parameter={axis.replace('_', '-')}.{name}"
        for axis, value in flags.items()
        for policy in each(value)
        if isinstance(policy, Policy) and not flags.get("parameter")
        for name in policy.parameters
        if name not in policy.settings
    ]
    with _folder(out) as folder:
        summary = _native.tune(
            [f"--out={folder}", f"--trials={trials}", *own, *line.words], line.declared(), tell, progress
        )
        matrix = tomllib.loads((folder / "best.toml").read_text(encoding="utf-8"))["matrix"]
        with (folder / "trials.csv").open(encoding="utf-8-sig", newline="") as file:
            table = [{name: _value(text) for name, text in trial.items()} for trial in csv.DictReader(file)]
    axes = [axis for axis in ("allocator", "scheduler", "post_scheduler", "grf") if len(matrix[axis]) == 1]
    best = {axis: _strategy(axis, matrix[axis][0], line.policies) for axis in axes}
    machine = {axis: each(value) for axis, value in flags.items() if axis in ("device", "simd") and value is not None}
    return Tuned(summary, best | {axis: values[0] for axis, values in machine.items() if len(values) == 1}, table)


def _value(text: str) -> object:
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        return {"true": True, "false": False, "": None}.get(text, text)


def _strategy(axis: str, spec: str | int, policies: list[Policy]) -> object:
    """The policy that a specification stands for, or else the specification."""
    name, *settings = str(spec).split(":")
    for policy in policies:
        if policy.name == name and axis.endswith(policy.axis):
            values = {
                key: text if isinstance(policy.parameters.get(key), Choice) else _value(text)
                for key, _, text in (setting.partition("=") for setting in settings)
            }
            return Policy(policy.kind, name, policy.choose, policy.base, policy.parameters, values)
    return spec


def compare(
    old: Path, new: Path | None = None, *, before: str | Policy | None = None, after: str | Policy | None = None
) -> str:
    """What was helped and hurt between the runs in two folders, or between two configurations in one."""
    names = [None if name is None else str(name) for name in (before, after)]
    return _native.compare((old, names[0]), (old if new is None else new, names[1]))


def main(*policies: Policy) -> NoReturn:
    """Makes a script a program with every command of genlab, and with these policies as strategies.

    After a run that was killed it starts the script again, so what that does before must be safe to repeat.
    """
    launcher = [sys.executable, *sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]]
    _native.declare_host(_native.__file__, launcher, sys.argv[1:])
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.stdout.flush()
    sys.exit(_native.main(Line({}, RunFlags, policies=policies).declared()))
