"""The scalars that go into and out of a graphics stage, by Vulkan's rules for locations."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import reflect
from host import Failure
from reflect import Entry, Module, Words

# The built-in variables that pass from stage to stage.
BUILT_INS = {
    0: "Position",
    1: "PointSize",
    3: "ClipDistance",
    4: "CullDistance",
    7: "PrimitiveId",
    9: "Layer",
    10: "ViewportIndex",
    16: "PointCoord",
    22: "FragDepth",
}
PER_VERTEX = ("Position", "PointSize", "ClipDistance", "CullDistance")
RASTERISED = ("PointCoord", "PrimitiveId", "ClipDistance", "CullDistance")


@dataclass(frozen=True)
class Port:
    """One scalar."""

    variable: int
    member: int | None = None  # of the variable, if that is a struct
    name: str = ""  # of its vector or built-in array, as workload files have it
    suffix: str = ""  # what tells it from the others of that name
    built_in: str | None = None
    location: int = 0  # of a built-in, which four of its scalars
    component: int = 0
    code: str = "f"  # as in the `struct` module

    @property
    def column(self) -> str:
        return re.sub(r"[^\w.\[\]]", "_", self.name + self.suffix)


def inputs(module: Module, entry: Entry) -> list[Port]:
    """What the stage before, or a vertex buffer, must give. Of a geometry shader, for one vertex."""
    passed = {"vertex": (), "geometry": PER_VERTEX, "fragment": RASTERISED}[entry.stage]
    ports = []
    for variable in used(module, entry, reflect.INPUT):
        type_id = module.variables[variable][1]
        per_vertex = entry.stage == "geometry" and module.types[type_id][0] == reflect.ARRAY
        ports += Walk(module, variable, int(per_vertex)).ports(module.types[type_id][1] if per_vertex else type_id)
    return [port for port in ports if port.built_in is None or port.built_in in passed]


def outputs(module: Module, entry: Entry) -> list[Port]:
    variables = used(module, entry, reflect.OUTPUT)
    return [port for variable in variables for port in Walk(module, variable, 0).ports(module.variables[variable][1])]


def used(module: Module, entry: Entry, storage: int) -> list[int]:
    reached = module.reachable(entry.function)
    return [
        variable for variable in entry.interface if variable in reached and module.variables[variable][0] == storage
    ]


class Walk:
    """Goes through one variable. `depth` is how many indices of an access chain come before that of a member."""

    def __init__(self, module: Module, variable: int, depth: int) -> None:
        self.module, self.variable, self.depth = module, variable, depth
        self.location = 0

    def ports(self, type_id: int) -> list[Port]:
        ports = self.decorated(self.variable, type_id, Port(self.variable))
        # glslang declares all of gl_PerVertex, whatever the shader uses of it.
        members = self.accessed_members()
        return [port for port in ports if not port.built_in or port.member is None or {port.member, None} & members]

    def accessed_members(self) -> set[int | None]:
        """None stands for the whole."""
        members: set[int | None] = set()
        for op, args in self.module.instructions:
            if op in reflect.ACCESS_CHAINS and args[2] == self.variable and len(args) > 3 + self.depth:
                members.add(self.module.constants.get(args[3 + self.depth]))
            elif self.variable in reflect.id_operands(op, args):
                members.add(None)
        return members

    def decorated(self, key: int | Words, type_id: int, around: Port) -> Iterator[Port]:
        decorations = self.module.decorations[key]
        self.location = decorations.get(reflect.LOCATION, self.location)
        if reflect.BUILT_IN not in decorations:
            name = ".".join(filter(None, [around.name, self.module.names.get(key)]))
            component = decorations.get(reflect.COMPONENT, 0)
            yield from self.located(type_id, replace(around, name=name, component=component))
        elif built_in := BUILT_INS.get(decorations[reflect.BUILT_IN]):
            for at, (suffix, code) in enumerate(self.scalars(type_id)):
                yield Port(self.variable, around.member, built_in, suffix, built_in, at // 4, at % 4, code)

    def located(self, type_id: int, around: Port) -> Iterator[Port]:
        op, *args = self.module.types[type_id]
        if op == reflect.STRUCT:
            for index, member in enumerate(args):
                outermost = index if around.member is None else around.member
                yield from self.decorated((type_id, index), member, replace(around, member=outermost))
        elif op in (reflect.ARRAY, reflect.MATRIX):
            for index in range(args[1] if op == reflect.MATRIX else self.module.constants[args[1]]):
                yield from self.located(args[0], replace(around, name=around.name and f"{around.name}[{index}]"))
        else:
            around = replace(around, name=around.name or f"location{self.location}", location=self.location)
            for at, (suffix, code) in enumerate(self.scalars(type_id)):
                yield replace(around, suffix=suffix, component=around.component + at, code=code)
            self.location += 1

    def scalars(self, type_id: int) -> list[tuple[str, str]]:
        """The suffix and the code of each scalar of a number, a vector or an array of numbers."""
        op, *args = self.module.types[type_id]
        code = self.module.scalar_code(args[0] if op in (reflect.VECTOR, reflect.ARRAY) else type_id)
        if code not in "fiI":
            raise Failure("lavapipe has only 32-bit inputs and outputs")
        if op == reflect.ARRAY:
            return [(f"[{index}]", code) for index in range(self.module.constants[args[1]])]
        return [(f".{letter}", code) for letter in "xyzw"[: args[1]]] if op == reflect.VECTOR else [("", code)]
