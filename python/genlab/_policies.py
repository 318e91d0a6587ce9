"""Python functions that make one kind of decision inside a built-in strategy."""

import inspect
import json
import operator
import re
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ._candidates import DTYPES
from ._fingerprint import fingerprint
from ._parameters import Parameter, suggestion

_AXES = {"eviction": "allocator", "slot": "allocator", "scheduling": "scheduler", "width": "grf"}


@dataclass(frozen=True, eq=False)
class Policy:
    """A strategy with one kind of decision taken over. Calling it gives a copy with other values for parameters."""

    kind: str
    name: str
    choose: Callable[..., Any]
    base: str | None
    parameters: Mapping[str, Parameter]
    # What follows the name in a specification.
    settings: Mapping[str, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not re.fullmatch(r"[^\W\d_][\w.-]*", self.name):
            raise ValueError(
                f"{self.name!r} cannot name a policy; start with a letter, and use only letters, digits and -_."
            )
        if not callable(self.choose):
            raise TypeError(f"a policy is a function or a class, and not {self.choose!r}")
        for name, parameter in self.parameters.items():
            if not isinstance(parameter, Parameter):
                raise TypeError(f"declare `{name}` with genlab.Real, Integer, Switch or Choice, and not {parameter!r}")

    def __call__(self, **values: object) -> "Policy":
        named = {name if name in self.parameters else name.replace("_", "-"): value for name, value in values.items()}
        return replace(self, settings={**self.settings, **named})

    def suggest(self, trial: Any) -> "Policy":
        """The policy with the values that a trial of Optuna's suggests for the parameters that it declares and has not set."""
        free = {name: parameter for name, parameter in self.parameters.items() if name not in self.settings}
        return self(**{name: suggestion(trial, name, parameter) for name, parameter in free.items()})

    @property
    def axis(self) -> str:
        """The flag that takes it."""
        return _AXES[self.kind]

    def __str__(self) -> str:
        return self.name + "".join(f":{name}={value}" for name, value in self.settings.items())

    def __repr__(self) -> str:
        return f"<genlab policy {self}>"


def with_eviction(name: str, choose: Callable[..., Any], /, *, base: str = "ssa", **parameters: Parameter) -> Policy:
    """An allocator, `ssa` or `timed`, in which `choose` picks each value that leaves its register.

    `choose(candidates, **parameters)` gets a record array and returns an index. The first candidate is the built-in choice.
    A class is instantiated with the parameters for each pass over a problem, and its instance is called.
    """
    return Policy("eviction", name, choose, base, parameters)


def with_slot_choice(name: str, choose: Callable[..., Any], /, *, base: str = "ssa", **parameters: Parameter) -> Policy:
    """Like `with_eviction`, where `choose` picks the free register that a value takes."""
    return Policy("slot", name, choose, base, parameters)


def with_scheduling(
    name: str, choose: Callable[..., Any], /, *, base: str | None = None, **parameters: Parameter
) -> Policy:
    """Like `with_eviction`, for a scheduler in which `choose` picks each next instruction of a block.

    Its base is any scheduler: by default `adaptive`, or `latency` after allocation.
    """
    return Policy("scheduling", name, choose, base, parameters)


def with_width(name: str, choose: Callable[..., Any], /, **parameters: Parameter) -> Policy:
    """Like `with_eviction`, for `grf="auto"`: `choose` picks the register count, and under `simd="auto"` the width too."""
    return Policy("width", name, choose, None, parameters)


class Declared:
    """A policy as the native module reads it, for the length of one call."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self._shown = policy, set[str]()
        self.kind, self.name, self.base = policy.kind, policy.name, policy.base
        self.summary = (policy.choose.__doc__ or "A policy in Python").strip().partition("\n")[0]
        self.fingerprint = fingerprint(policy.choose)
        declarations = [
            {"name": name, "type": type(parameter).__name__.lower(), **asdict(parameter)}
            for name, parameter in policy.parameters.items()
        ]
        document = {"format_version": 1, "parameters": declarations}
        self.parameters = json.dumps(document, default=lambda number: number.item(), allow_nan=False)

    def start(self, settings: dict[str, object]) -> Callable[[bytearray], int]:
        policy, dtype = self._policy, DTYPES[self.kind]
        values = {name: settings[name] for name in policy.parameters}
        choose: Any = policy.choose(**values) if inspect.isclass(policy.choose) else partial(policy.choose, **values)
        new, size = np.ndarray.__new__, dtype.itemsize

        def ask(records: bytearray) -> int:
            count = len(records) // size
            answer = choose(new(np.recarray, count, dtype, records))
            try:
                return range(count)[operator.index(answer)]
            except (TypeError, IndexError):
                raise ValueError(f"it returned {answer!r}, which is no index of its {count} candidates") from None

        return ask

    def report(self, exception: BaseException) -> str:
        """Prints a traceback, unless that of the same fault has been printed, and returns the `detail` of the cell."""
        trace = traceback.TracebackException.from_exception(exception)
        trace.stack[:] = [frame for frame in trace.stack if frame.filename != __file__]
        places = "".join(f", at {frame.name} line {frame.lineno}" for frame in reversed(trace.stack[-3:]))
        kind = type(exception).__name__
        if kind + places not in self._shown:
            self._shown.add(kind + places)
            print(f"The policy `{self.name}` failed, which costs its cell:\n{''.join(trace.format())}", file=sys.stderr)
        return f"the policy `{self.name}` raised {kind}: {str(exception)[:500]}{places}"
