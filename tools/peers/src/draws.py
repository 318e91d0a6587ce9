"""Sets up the draw of one graphics stage for lavapipe's worker, and reads what it gave.

The outputs of a vertex or geometry shader are captured by transform feedback. A fragment shader draws each triangle
alone into 32-bit targets, with a stencil buffer that tells which pixels it kept.
"""

import math
import shutil
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import host
import ports
import reflect
import rewrite
from host import Failure, Record
from ports import Port
from reflect import Entry, Instruction, Words
from rewrite import Rewrite
from workload import Table, pack

Row = Sequence[object]
Slot = tuple[str | None, int]  # four scalars of a built-in, or a location

# By format character.
VECTORS, VECTOR_FORMATS = {"f": "vec4", "i": "ivec4", "I": "uvec4"}, {"f": 109, "i": 108, "I": 107}
# By execution mode: the vertices of a primitive and, for an input, its VkPrimitiveTopology.
INPUT_PRIMITIVES = {19: (1, 0), 20: (2, 1), 21: (4, 6), 22: (3, 3), 23: (6, 8)}
OUTPUT_PRIMITIVES = {27: 1, 28: 2, 29: 3}
POINTS, TRIANGLES = 0, 3
INVOCATIONS, EARLY_TESTS, XFB, OUTPUT_VERTICES = 0, 9, 11, 26  # execution modes
TRANSFORM_FEEDBACK, XFB_BUFFER, XFB_STRIDE = 53, 36, 37  # a capability, and its decorations
PRIMITIVE_ID, BASE_INSTANCE = 7, 4425
MOST_ATTRIBUTES, MOST_TARGETS, MOST_PIXELS_A_SIDE = 32, 8, 4096


def corners_of_output(modes: dict[int, Words]) -> int:
    return next(corners for mode, corners in OUTPUT_PRIMITIVES.items() if mode in modes)


class Draw:
    """What the stages share: the vertex buffer, in which each slot of the inputs is an attribute."""

    def __init__(self, shader: Rewrite, entry: Entry, items: list[Table], scratch: Path) -> None:
        self.shader, self.module, self.entry, self.items, self.scratch = shader, shader.module, entry, items, scratch
        self.inputs, self.outputs = ports.inputs(self.module, entry), ports.outputs(self.module, entry)
        self.slots: dict[Slot, str] = {(port.built_in, port.location): port.code for port in self.inputs}
        self.slots_by_name = {port.name: (port.built_in, port.location) for port in reversed(self.inputs)}
        rewrite.zero_variables(shader)

    def prepare(self) -> list[Record]:
        """Changes the shader and writes the worker's files."""
        raise NotImplementedError

    def table(self, captured: bytes) -> Iterable[Row]:
        """The heading and the rows."""
        raise NotImplementedError

    def reads(self, built_in: int) -> bool:
        variables = ports.used(self.module, self.entry, reflect.INPUT)
        return any(self.module.decorations[it].get(reflect.BUILT_IN) == built_in for it in variables)

    def vertex(self, inputs: dict[str, Any]) -> bytes:
        data = dict.fromkeys(self.slots, b"")
        for name, value in inputs.items():
            if name not in self.slots_by_name:
                raise Failure(f"no input is called `{name}`; the shader has: {', '.join(self.slots_by_name)}")
            slot = self.slots_by_name[name]
            data[slot] = b"".join(pack(self.slots[slot], it) for it in (value if isinstance(value, list) else [value]))
        return b"".join(numbers.ljust(16, b"\0") for numbers in data.values())

    def corner(self, item: Table, corner: int) -> bytes:
        """A flat input lists only its first value."""
        return self.vertex({name: values[corner] for name, values in item.get("inputs", {}).items() if values[corner:]})

    def attributes(self, formats: Iterable[tuple[int, str]], vertices: Iterable[bytes]) -> list[Record]:
        """From the location and the format character of each."""
        records: list[Record] = [("attribute", location, VECTOR_FORMATS[code]) for location, code in formats]
        if len(records) > MOST_ATTRIBUTES:
            raise Failure(f"lavapipe has only {MOST_ATTRIBUTES} vertex attributes")
        (self.scratch / "vertices").write_bytes(b"".join(vertices) + bytes(16))  # no buffer may be empty
        return records

    def feed(self, targets: Iterable[Port], vertices: Iterable[bytes], position: bool) -> list[Record]:
        """Makes a vertex shader that hands each input on to its target. A `position` follows the inputs."""
        codes = list(self.slots.values()) + ["f"] * position
        declarations = [f"layout(location = {at}) in {VECTORS[code]} a{at};\n" for at, code in enumerate(codes)]
        statements = [f"gl_Position = a{len(self.slots)};\n"] * position
        for port, target in zip(self.inputs, targets):
            attribute = list(self.slots).index((port.built_in, port.location))
            name = f"gl_{target.built_in}{target.suffix}"
            if not target.built_in:
                name = f"v{target.location}[{target.component}]"
                declarations.append(
                    f"layout(location = {target.location}) out {VECTORS[codes[attribute]]} v{target.location};\n"
                )
            statements.append(f"{name} = a{attribute}[{port.component}];\n")
        feeder = host.vertex_shader("".join(dict.fromkeys(declarations)), "".join(statements))
        shutil.copyfile(feeder, self.scratch / "feeder.spv")
        return self.attributes(enumerate(codes), vertices)

    def capture(self, most_vertices: int) -> Record:
        """Has transform feedback write the scalars of the outputs, one after another."""
        shader, stride = self.shader, 4 * len(self.outputs)
        types = {port.variable: self.module.variables[port.variable][1] for port in self.outputs}
        blocks = {
            it: type_id
            for it, type_id in types.items()
            if reflect.BLOCK in self.module.decorations[self.module.element(type_id)]
        }
        if any(self.module.element(type_id) != type_id for type_id in blocks.values()):
            raise Failure("arrays of output blocks are not supported")
        declared = [it for it, (storage, _) in self.module.variables.items() if storage == reflect.OUTPUT]
        shader.undecorate([*declared, *blocks.values()], reflect.OFFSET, XFB_BUFFER, XFB_STRIDE)
        starts: dict[int | Words, int] = {}
        for at, port in enumerate(self.outputs):
            starts.setdefault(
                (blocks[port.variable], port.member or 0) if port.variable in blocks else port.variable, 4 * at
            )
        for target, start in starts.items():
            shader.decorate(target, reflect.OFFSET, start)
        for variable in types:
            shader.decorate(variable, XFB_BUFFER, 0)
            shader.decorate(variable, XFB_STRIDE, stride)
        shader.capabilities.add(TRANSFORM_FEEDBACK)
        last_entry = max(at for at, (op, _) in enumerate(shader.instructions) if op == reflect.ENTRY_POINT)
        shader.instructions.insert(last_entry + 1, (reflect.EXECUTION_MODE, (self.entry.function, XFB)))
        return "capture", stride * most_vertices

    def captured_vertices(self, captured: bytes) -> Iterator[Row]:
        return struct.iter_unpack("<" + "".join(port.code for port in self.outputs), captured) if captured else iter(())


class VertexDraw(Draw):
    def ids(self) -> list[tuple[int, int]]:
        return [(item.get("index", at), item.get("instance", 0)) for at, item in enumerate(self.items)]

    def prepare(self) -> list[Record]:
        if self.reads(BASE_INSTANCE) and any(instance for _, instance in self.ids()):
            raise Failure("BaseInstance is not supported in a draw of several instances")
        formats = [(location, code) for (_, location), code in self.slots.items()]
        records = self.attributes(formats, (self.vertex(item.get("inputs", {})) for item in self.items))
        return [*records, ("topology", POINTS), *(("vertex", *it) for it in self.ids()), self.capture(len(self.items))]

    def table(self, captured: bytes) -> Iterable[Row]:
        yield "index", "instance", *(port.column for port in self.outputs)
        vertices = self.captured_vertices(captured)
        yield from ((*ids, *next(vertices, ())) for ids in self.ids())


class GeometryDraw(Draw):
    def prepare(self) -> list[Record]:
        if self.reads(PRIMITIVE_ID) and any(item.get("id", at) != at for at, item in enumerate(self.items)):
            raise Failure("lavapipe numbers primitives from 0, so the `id` of each must be its position")
        modes = self.module.modes(self.entry)
        corners, topology = next(primitive for mode, primitive in INPUT_PRIMITIVES.items() if mode in modes)
        vertices = [self.corner(item, corner) for item in self.items for corner in range(corners)]
        most = len(self.items) * modes.get(INVOCATIONS, (1,))[0] * modes[OUTPUT_VERTICES][0] * corners_of_output(modes)
        records = self.feed(self.inputs, vertices, position=False)
        return [*records, ("topology", topology), ("primitives", len(vertices)), self.capture(most)]

    def table(self, captured: bytes) -> Iterable[Row]:
        """Transform feedback takes strips apart."""
        yield "output_primitive", "corner", *(port.column for port in self.outputs)
        corners = corners_of_output(self.module.modes(self.entry))
        yield from ((*divmod(at, corners), *vertex) for at, vertex in enumerate(self.captured_vertices(captured)))


class FragmentDraw(Draw):
    def prepare(self) -> list[Record]:
        rewrite.coarsen_derivatives(self.shader)
        self.shader.replace(self.without_early_tests)
        self.locate_second_sources()
        self.targets = {port.location: port.code for port in self.outputs if not port.built_in}
        if max(self.targets, default=0) >= MOST_TARGETS:
            raise Failure(f"lavapipe has only {MOST_TARGETS} render targets")

        triangles = [[[*it, *[0, 0, 0.5, 1][len(it) :]] for it in item["corners"]] for item in self.items]
        reach = max(abs(place) for corners in triangles for corner in corners for place in corner[:2])
        if reach >= MOST_PIXELS_A_SIDE:
            raise Failure(f"corners must be within {MOST_PIXELS_A_SIDE} pixels")
        # The viewport spans from -side to side, so that nothing is clipped and these divisions are exact.
        side = 1 << int(reach).bit_length()
        vertices = [
            self.corner(item, at) + struct.pack("<4f", x / side * w, y / side * w, depth * w, w)
            for item, corners in zip(self.items, triangles)
            for at, (x, y, depth, w) in enumerate(corners)
        ]
        records = self.feed(self.locate_built_in_inputs(), vertices, position=True)
        records += [("topology", TRIANGLES), ("screen", side)]
        records += [("target", location, VECTOR_FORMATS[code]) for location, code in self.targets.items()]
        self.boxes = [bounding_box(corners) for corners in triangles]
        for item, corners, box in zip(self.items, triangles, self.boxes):
            records.append(("triangle", *box, int(is_clockwise(corners) == item.get("front_facing", True))))
        return records

    @staticmethod
    def without_early_tests(op: int, args: Words) -> list[Instruction] | None:
        """They would mark a pixel in the stencil buffer before the shader can discard it."""
        return [] if op == reflect.EXECUTION_MODE and args[1] == EARLY_TESTS else None

    def locate_second_sources(self) -> None:
        """The second source of blending gets a target of its own."""
        second = {port.variable for port in self.outputs if self.module.decorations[port.variable].get(reflect.INDEX)}
        free = 1 + max((port.location for port in self.outputs), default=0)
        self.shader.undecorate(second, reflect.INDEX, reflect.LOCATION)
        for variable in second:
            self.shader.decorate(variable, reflect.LOCATION, free + self.module.decorations[variable][reflect.LOCATION])
        self.outputs = [
            replace(it, location=free + it.location) if it.variable in second else it for it in self.outputs
        ]

    def locate_built_in_inputs(self) -> list[Port]:
        """A workload gives PointCoord and its like as it gives other inputs, so they get locations."""
        location = max((port.location for port in self.inputs if not port.built_in), default=-1)
        located = []
        for port in self.inputs:
            if port.built_in:
                if port.member is not None:
                    raise Failure(f"{port.built_in} is not supported in a block")
                is_first = (port.location, port.component) == (0, 0)
                location += is_first or port.suffix.startswith("[")
                if is_first:
                    self.shader.undecorate([port.variable], reflect.BUILT_IN)
                    self.shader.decorate(port.variable, reflect.LOCATION, location)
                    if port.built_in in ("PointCoord", "PrimitiveId"):
                        self.shader.decorate(
                            port.variable, reflect.NO_PERSPECTIVE if port.code == "f" else reflect.FLAT
                        )
                port = replace(port, built_in=None, location=location, component=int(port.suffix == ".y"))
            located.append(port)
        return located

    def table(self, captured: bytes) -> Iterable[Row]:
        """For each triangle there is its box of each target, of the depth and of the stencil, as 16 bytes a pixel."""
        yield "triangle", "x", "y", *(port.column for port in self.outputs)
        start = 0
        for triangle, (left, top, width, height) in enumerate(self.boxes):
            *colours, depth, stencil, start = (start + 16 * width * height * at for at in range(len(self.targets) + 3))
            planes = dict(zip(self.targets, colours))
            for pixel in (pixel for pixel in range(width * height) if captured[stencil + pixel]):
                places = (
                    depth + 4 * pixel if port.built_in else planes[port.location] + 16 * pixel + 4 * port.component
                    for port in self.outputs
                )
                values = (struct.unpack_from(f"<{it.code}", captured, at)[0] for it, at in zip(self.outputs, places))
                yield triangle, left + pixel % width, top + pixel // width, *values


def bounding_box(corners: list[list[float]]) -> tuple[int, int, int, int]:
    """The first column and row, the width and the height."""
    xs, ys = ([max(0, math.floor(corner[axis])) for corner in corners] for axis in (0, 1))
    return min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1


def is_clockwise(corners: list[list[float]]) -> bool:
    """On the screen, where y points down."""
    (x0, y0, *_), (x1, y1, *_), (x2, y2, *_) = corners
    return (x1 - x0) * (y2 - y0) > (x2 - x0) * (y1 - y0)


DRAWS: dict[str, type[Draw]] = {"vertex": VertexDraw, "geometry": GeometryDraw, "fragment": FragmentDraw}
