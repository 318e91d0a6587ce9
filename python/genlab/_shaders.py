"""Shaders that stay in memory, and what one cell gives."""

import html
import pathlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Unpack

from . import _native
from ._flags import CellFlags, ImportFlags, Line, Path, SelectionFlags, Several, each, tell
from ._policies import Policy
from ._rows import Row, row_of


@dataclass(frozen=True)
class Code:
    """A kernel that has passed its checks, and has not been run. `metrics` has the columns that need no simulation."""

    binary: bytes = field(repr=False)
    assembly: str = field(repr=False)
    simd: int
    metrics: dict[str, float]


@dataclass(frozen=True, repr=False)
class Explanation:
    """Where registers and cycles went. It prints as a summary, and a notebook shows its page."""

    text: str
    html: str

    def save(self, path: Path) -> None:
        pathlib.Path(path).write_text(self.html, encoding="utf-8")

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # The page has styles and scripts of its own, which must not meet the notebook's.
        style = "width: 100%; height: 720px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


class Shader:
    """One entry point. It keeps what its cells share, so only the first is slow, and threads may use it at once."""

    def __init__(self, native: _native.Shader) -> None:
        self._native = native

    @cached_property
    def suite(self) -> str:
        return self._native.names()[0]

    @cached_property
    def name(self) -> str:
        """`SUITE/SHADER`, with `:ENTRY` unless that is `main`."""
        suite, shader, entry = self._native.names()
        return f"{suite}/{shader}" + (f":{entry}" if entry not in ("", "main") else "")

    def run(self, **flags: Unpack[CellFlags]) -> Row:
        """Compiles, simulates and checks it. If that fails, `status` and `detail` say why."""
        line = Line(flags, CellFlags)
        return row_of(self._native.run(line.words, line.declared()))

    def compile(self, **flags: Unpack[CellFlags]) -> Code:
        """Compiles it, or raises `Error`."""
        line = Line(flags, CellFlags)
        binary, assembly, simd, metrics = self._native.compile(line.words, line.declared())
        return Code(binary, assembly, simd, dict(metrics))

    def explain(self, *, against: str | Policy | None = None, **flags: Unpack[CellFlags]) -> Explanation:
        """`against` is a second configuration: a policy, or words such as `ilp` or `ilp,grf=64`."""
        line = Line(flags, CellFlags)
        if isinstance(against, Policy):
            line.policies.append(against)
            against = f"{against.axis}={against}"
        return Explanation(*self._native.explain(line.words, line.declared(), against))

    def __repr__(self) -> str:
        try:
            return f"<genlab shader {self.name}>"
        except _native.Error:
            return "<genlab shader>"


def load(path: Path, **flags: Unpack[ImportFlags]) -> Shader:
    """Reads and optimises a file, or `builtin:SUITE/NAME`."""
    return Shader(_native.load(Line(flags, ImportFlags, [path]).words))


def shaders(paths: Several[Path] | None = None, **flags: Unpack[SelectionFlags]) -> list[Shader]:
    """The shaders that `run` takes from these paths. Each is optimised when it is first used."""
    return [Shader(native) for native in _native.find(Line(flags, SelectionFlags, paths).words, tell)]


def split(
    paths: Several[Path] | None = None, *, hold_out: Several[str] | None = None, **flags: Unpack[SelectionFlags]
) -> tuple[list[Shader], list[Shader]]:
    """The shaders to train on, and those of the suites that are held out: by default a third, as in `tune`."""
    suites = None if hold_out is None else [str(suite) for suite in each(hold_out)]
    training, held_out = _native.split(Line(flags, SelectionFlags, paths).words, suites, tell)
    return list(map(Shader, training)), list(map(Shader, held_out))
