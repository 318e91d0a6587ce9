"""Turns keyword arguments into the words of a command line, so that both have the same names, defaults and checks."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, TypeAlias, TypedDict, TypeVar

from ._policies import Declared, Policy

Path: TypeAlias = str | os.PathLike[str]
_T = TypeVar("_T")
Several: TypeAlias = _T | Iterable[_T]


class ImportFlags(TypedDict, total=False):
    """How a file is read."""

    entry: str
    stage: Several[Literal["compute", "vertex", "fragment", "geometry"]]
    spec: Mapping[str | int, float]
    include: Several[Path]
    define: Mapping[str, object]
    profile: bool
    no_cache: bool


class SelectionFlags(ImportFlags, total=False):
    """Which shaders are taken."""

    suite: Several[str]
    shader: Several[str]
    exclude: Several[str]
    allow_unused: bool


class _WorkloadFlags(TypedDict, total=False):
    waves: int
    wave_threads: int
    max_steps: int
    max_instructions: int


class CellFlags(_WorkloadFlags, total=False):
    """One value on each axis."""

    allocator: str | Policy
    scheduler: str | Policy
    post_scheduler: str | Policy
    simd: int | str
    grf: int | str | Policy
    device: Path
    seed: int
    scheduler_seed: int
    workload_seed: int


class _ExperimentFlags(SelectionFlags, _WorkloadFlags, total=False):
    allocator: Several[str | Policy]
    scheduler: Several[str | Policy]
    post_scheduler: Several[str | Policy]
    simd: Several[int | str]
    grf: Several[int | str | Policy]
    device: Several[Path]
    seed: Several[int]
    scheduler_seed: Several[int]
    workload_seed: Several[int]
    experiment: Path
    allow_external: bool
    resume_external: bool
    overwrite: bool
    jobs: int


class RunFlags(_ExperimentFlags, total=False):
    """Those of `genlab run`."""

    baseline: str | Policy
    mesa_dumps: Path
    shard: str
    pdf: bool


class TuneFlags(_ExperimentFlags, total=False):
    """Those of `genlab tune`."""

    metric: str
    parameter: Several[str]
    hold_out: Several[str]
    optimiser: Literal["tpe", "random"]
    no_control: bool
    search_seed: int
    noise_seeds: int


def each(values: object) -> list[object]:
    """One value, or several."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else str(value)


class Line:
    """The words of a command, and the policies that they name."""

    def __init__(
        self, flags: Mapping[str, object], known: type, paths: object = None, policies: Iterable[Policy] = ()
    ) -> None:
        if unknown := [name for name in flags if name not in known.__annotations__]:
            raise TypeError(f"there is no argument `{unknown[0]}` here; there are {', '.join(known.__annotations__)}")
        self.policies = list(policies)
        self.words = [word for name, value in flags.items() for word in self._flag(name, value)]
        if paths is not None:
            self.words += ["--", *map(_text, each(paths))]
            if self.words[-1] == "--":
                raise ValueError("there is no path; leave the argument out to get the built-in shaders")

    def _flag(self, name: str, value: object) -> Iterator[str]:
        flag = "--" + name.replace("_", "-")
        if value is True:
            yield flag
        elif isinstance(value, Mapping):
            yield from (f"{flag}={key}={_text(item)}" for key, item in value.items())
        elif value is not None and value is not False:
            values = each(value)
            # The default would take the place of an axis, and a filter would let everything through.
            if not values and name not in ("include", "exclude"):
                raise ValueError(f"`{name}` has no value")
            self.policies += [item for item in values if isinstance(item, Policy)]
            yield from (f"{flag}={_text(item)}" for item in values)

    def declared(self) -> list[Declared]:
        """Copies of a policy that differ only in their values are one strategy."""
        distinct = {(it.kind, it.name, it.base, id(it.choose), repr(it.parameters)): it for it in self.policies}
        return [Declared(policy) for policy in distinct.values()]


def tell(note: str) -> None:
    print(note, file=sys.stderr)
