"""Where the numbers of a buffer lie, by its decorations."""

from collections.abc import Iterator
from dataclasses import dataclass

import reflect
from reflect import Module


@dataclass
class Array:
    """Also a vector or a matrix."""

    element: "Layout"
    stride: int
    length: int | None  # None if it runs to the end of the buffer


@dataclass
class Struct:
    members: list[tuple[str, int, "Layout"]]  # name, offset


# A number is its format character in the `struct` module.
Layout = str | Array | Struct


def of_type(module: Module, type_id: int, member: dict[int, int] | None = None) -> Layout:
    """`member` holds the decorations of the struct member that the type is in, which lay out its matrices."""
    op, *args = module.types[type_id]
    if op == reflect.STRUCT:
        decorated = [((type_id, index), module.decorations[type_id, index]) for index in range(len(args))]
        return Struct(
            [
                (module.names.get(key, ""), decorations[reflect.OFFSET], of_type(module, inner, decorations))
                for (key, decorations), inner in zip(decorated, args)
            ]
        )
    if op in (reflect.ARRAY, reflect.RUNTIME_ARRAY):
        length = module.constants.get(args[1]) if op == reflect.ARRAY else None
        return Array(of_type(module, args[0], member), module.decorations[type_id][reflect.ARRAY_STRIDE], length)
    if op == reflect.MATRIX and member:
        _, scalar, rows = module.types[args[0]]
        outer, inner = (rows, args[1]) if reflect.ROW_MAJOR in member else (args[1], rows)
        return Array(vector(module, scalar, inner), member[reflect.MATRIX_STRIDE], outer)
    return vector(module, *args) if op == reflect.VECTOR else module.scalar_code(type_id)


def vector(module: Module, scalar: int, length: int) -> Array:
    return Array(module.scalar_code(scalar), module.types[scalar][1] // 8, length)


def numbers(layout: Layout, end: int, start: int = 0) -> Iterator[tuple[int, str]]:
    """The address and the format character of each number that starts before `end`."""
    if isinstance(layout, Struct):
        for _, offset, member in layout.members:
            yield from numbers(member, end, start + offset)
    elif isinstance(layout, Array):
        for address in range(start, end, layout.stride)[: layout.length]:
            yield from numbers(layout.element, end, address)
    elif start < end:
        yield start, layout
