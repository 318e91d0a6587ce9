"""A hash of a policy's code and of the constants that it can reach, for the `config_hash` of its rows.

It cannot see everything, so no row of a policy is reused unless the user vouches for it with `resume_external`.
"""

import hashlib
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType

import numpy as np

# An object may lead to a whole framework.
_MOST_DEPTH = 8


def fingerprint(policy: object) -> str:
    digest, seen = hashlib.sha256(), dict[int, object]()
    home = getattr(policy.func if isinstance(policy, partial) else policy, "__module__", None)

    def visit(thing: object, depth: int) -> None:
        if thing is None or isinstance(thing, int | float | complex | str | bytes | np.generic):
            digest.update(f"{thing!r},".encode())
        elif isinstance(thing, np.ndarray):
            digest.update(b"" if thing.dtype.hasobject else thing.tobytes())
        elif depth < _MOST_DEPTH and id(thing) not in seen:
            seen[id(thing)] = thing
            for part in _parts(thing, home):
                visit(part, depth + 1)

    visit(policy, 0)
    return digest.hexdigest()[:16]


def _parts(thing: object, home: str | None) -> Iterator[object]:
    """Lists and dicts are left out, since they are mostly logs that change in every run. So is what other modules define."""
    match thing:
        case tuple():
            yield from thing
        case frozenset():
            yield from sorted(map(repr, thing))
        case CodeType():
            yield from (thing.co_code, *thing.co_names, *thing.co_consts)
        case partial():
            yield from (thing.func, *thing.args, *thing.keywords.items())
        case MethodType():
            yield from (thing.__func__, thing.__self__)
        case _ if getattr(thing, "__module__", None) != home or inspect.ismodule(thing):
            pass
        case FunctionType():
            yield from (thing.__code__, thing.__defaults__, *(thing.__kwdefaults__ or {}).items())
            yield from (thing.__globals__.get(name) for name in _names(thing.__code__))
            for cell in thing.__closure__ or ():
                with suppress(ValueError):
                    yield cell.cell_contents
        case _:
            yield type(thing)
            yield from getattr(thing, "__dict__", {}).values()


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
