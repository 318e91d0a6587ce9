"""Changes to a shader before it is compared."""

import random
import struct
from collections.abc import Callable, Iterable

import reflect
from reflect import Instruction, Module, Words

# Opcodes
EXT_INST, CAPABILITY, CONSTANT_COMPOSITE, CONSTANT_NULL = 12, 17, 44, 46
BITCAST, I_ADD, I_MUL, U_MOD, SHIFT_RIGHT, XOR, QUAD_BROADCAST = 124, 128, 132, 137, 194, 198, 365
FUNCTION_PARAMETER, FUNCTION_CALL, CONTROL_BARRIER = 55, 57, 224
BOOL, SELECT, I_EQUAL = 20, 169, 170
INTEGER_DIVISIONS = 134, 135, 137, 138, 139
# The fine derivative for each that is coarse, or may be.
FINE = {207: 210, 208: 211, 209: 212, 213: 210, 214: 211, 215: 212}
# What Vulkan lets round, fuse or approximate: filtered samples, arithmetic, products, and functions of GLSL.std.450.
INEXACT = {*range(87, 95), 129, 131, 133, 136, 140, 141, 142, 144, 145, 148}
INEXACT_FUNCTIONS = {*range(11, 34), 46, 49, 50, *range(66, 73)}

PRIVATE, FUNCTION_STORAGE, SAMPLE_MASK, SUBGROUP = 6, 7, 20, 3
PRIVATE_STORAGE = PRIVATE, FUNCTION_STORAGE
DERIVATIVE_CONTROL, QUAD_OPERATIONS, SPIRV_1_3 = 51, 68, 0x10300


class Rewrite:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.version: int = module.header[1]
        self.bound: int = module.header[3]
        self.instructions = list(module.instructions)
        self.capabilities: set[int] = set()
        self.decorations: list[Instruction] = []
        self.declarations: list[Instruction] = []  # go after the module's own
        self.declared: dict[Words, int] = {operands: id_ for id_, operands in module.types.items()}

    def spirv(self) -> bytes:
        code = self.instructions
        types = next(at for at, (op, _) in enumerate(code) if 19 <= op <= 39)
        functions = next(at for at, (op, _) in enumerate(code) if op == reflect.FUNCTION)
        capabilities: list[Instruction] = [(CAPABILITY, (it,)) for it in sorted(self.capabilities)]
        code = (
            capabilities
            + code[:types]
            + self.decorations
            + code[types:functions]
            + self.declarations
            + code[functions:]
        )
        words = [self.module.header[0], self.version, self.module.header[2], self.bound, 0]
        for op, args in code:
            words += [(len(args) + 1) << 16 | op, *args]
        return struct.pack(f"<{len(words)}I", *words)

    def fresh(self) -> int:
        self.bound += 1
        return self.bound - 1

    def declare(self, op: int, *operands: int) -> int:
        """A type, or a constant whose type comes first."""
        if (op, *operands) not in self.declared:
            id_ = self.declared[op, *operands] = self.fresh()
            self.declarations.append(
                (op, (id_, *operands) if op < reflect.POINTER else (operands[0], id_, *operands[1:]))
            )
        return self.declared[op, *operands]

    def unsigned(self, value: int, lanes: int = 1) -> tuple[int, int]:
        """The type and the id of a number, or of a vector that repeats it."""
        type_id = self.declare(reflect.INT, 32, 0)
        scalar = self.declare(reflect.CONSTANT, type_id, value)
        if lanes == 1:
            return type_id, scalar
        vector = self.declare(reflect.VECTOR, type_id, lanes)
        return vector, self.declare(CONSTANT_COMPOSITE, vector, *[scalar] * lanes)

    def decorate(self, target: int | Words, decoration: int, *operands: int) -> None:
        if isinstance(target, int):
            self.decorations.append((reflect.DECORATE, (target, decoration, *operands)))
        else:
            self.decorations.append((reflect.MEMBER_DECORATE, (*target, decoration, *operands)))

    def undecorate(self, targets: Iterable[int], *decorations: int) -> None:
        """Takes them from these ids and from their members."""
        unwanted = {(target, decoration) for target in targets for decoration in decorations}
        place = {reflect.DECORATE: 1, reflect.MEMBER_DECORATE: 2}
        self.replace(lambda op, args: [] if op in place and (args[0], args[place[op]]) in unwanted else None)

    def replace(self, by: Callable[[int, Words], list[Instruction] | None]) -> None:
        """`by` gives None for an instruction that stays."""
        changes = [(inst, by(*inst)) for inst in self.instructions]
        self.instructions = [new for old, change in changes for new in ([old] if change is None else change)]


def zero_variables(shader: Rewrite) -> None:
    """What a variable holds at first is undefined. genlab takes zero."""

    def initialised(op: int, args: Words) -> list[Instruction] | None:
        if op != reflect.VARIABLE or args[2:] not in [(reflect.OUTPUT,), (PRIVATE,), (FUNCTION_STORAGE,)]:
            return None
        if shader.module.decorations[args[1]].get(reflect.BUILT_IN) == SAMPLE_MASK:
            return None
        pointee = shader.module.types[args[0]][2]
        if args[2] == FUNCTION_STORAGE:
            return [(op, (*args, shader.declare(CONSTANT_NULL, pointee)))]
        zero = shader.fresh()
        return [(CONSTANT_NULL, (pointee, zero)), (op, (*args, zero))]

    shader.replace(initialised)


def separate_calls(shader: Rewrite) -> None:
    """Repeats a function's last barrier after each call, so that its last reads cannot race with the next call."""
    barriers: dict[int, Instruction] = {}
    function = 0
    for op, args in shader.instructions:
        if op == reflect.FUNCTION:
            function = args[1]
        elif op == CONTROL_BARRIER:
            barriers[function] = op, args
    shader.replace(
        lambda op, args: [(op, args), barriers[args[2]]] if op == FUNCTION_CALL and args[2] in barriers else None
    )


def wrap_indices(shader: Rewrite) -> None:
    """An index beyond a private array is undefined. This takes it modulo the length, and expects 32 bits."""
    types, constants = shader.module.types, shader.module.constants
    private = {it: kind[2] for it, kind in types.items() if kind[0] == reflect.POINTER and kind[1] in PRIVATE_STORAGE}
    makers = reflect.VARIABLE, FUNCTION_PARAMETER, *reflect.ACCESS_CHAINS
    pointees = {args[1]: private[args[0]] for op, args in shader.instructions if op in makers and args[0] in private}

    def wrapped(op: int, args: Words) -> list[Instruction] | None:
        if op not in reflect.ACCESS_CHAINS or args[2] not in pointees:
            return None
        code: list[Instruction] = []
        chain, kind = list(args[:3]), types[pointees[args[2]]]
        for index in args[3:]:
            if kind[0] == reflect.ARRAY and kind[2] in constants and index not in constants:
                (integer, zero), (_, length) = shader.unsigned(0), shader.unsigned(constants[kind[2]])
                unsigned, remainder = shader.fresh(), shader.fresh()
                # Unlike a bitcast, a sum takes an index of either signedness.
                code += [(I_ADD, (integer, unsigned, index, zero)), (U_MOD, (integer, remainder, unsigned, length))]
                chain.append(remainder)
            else:
                chain.append(index)
            kind = types[kind[1 + constants[index] if kind[0] == reflect.STRUCT else 1]]
        return [*code, (op, tuple(chain))]

    shader.replace(wrapped)


def avoid_zero_divisors(shader: Rewrite) -> None:
    """An integer division by zero is undefined. This divides 32 bits by one instead."""

    def guarded(op: int, args: Words) -> list[Instruction] | None:
        if op not in INTEGER_DIVISIONS:
            return None
        type_id, result, dividend, divisor = args
        kind = shader.module.types[type_id]
        scalar, lanes = kind[1:] if kind[0] == reflect.VECTOR else (type_id, 1)
        if shader.module.types[scalar][1] != 32:
            return None
        truth, zero, one = shader.declare(BOOL), shader.declare(CONSTANT_NULL, type_id), shader.unsigned(1, lanes)[1]
        truth = shader.declare(reflect.VECTOR, truth, lanes) if lanes > 1 else truth
        is_zero, raised, kept, safe = (shader.fresh() for _ in range(4))
        return [
            (I_EQUAL, (truth, is_zero, divisor, zero)),
            # Sums take operands of either signedness.
            (I_ADD, (type_id, raised, divisor, one)),
            (I_ADD, (type_id, kept, divisor, zero)),
            (SELECT, (type_id, safe, is_zero, raised, kept)),
            (op, (type_id, result, dividend, safe)),
        ]

    shader.replace(guarded)


def coarsen_derivatives(shader: Rewrite) -> None:
    """lavapipe makes every derivative fine. Intel's coarse one is that of the quad's first pixel."""

    def coarse(op: int, args: Words) -> list[Instruction] | None:
        if op not in FINE:
            return None
        shader.capabilities |= {DERIVATIVE_CONTROL, QUAD_OPERATIONS}
        shader.version = max(shader.version, SPIRV_1_3)
        (type_id, result, value), fine = args, shader.fresh()
        scope, first = shader.unsigned(SUBGROUP)[1], shader.unsigned(0)[1]
        return [(FINE[op], (type_id, fine, value)), (QUAD_BROADCAST, (type_id, result, scope, fine, first))]

    shader.replace(coarse)


def jitter(shader: Rewrite, stage: str, seed: int) -> None:
    """Changes the last 4 bits of every float that another driver may round otherwise, by a hash of its last 11.

    So equal values stay equal, and those of up to 13 significant bits, which are seldom rounded, stay as they are.
    """
    module, multiplier = shader.module, (random.Random(seed).getrandbits(11) | 1) << 21
    # Pointers to interpolated inputs.
    inputs = {it for it, (storage, _) in module.variables.items() if storage == reflect.INPUT and stage == "fragment"}
    inputs = {it for it in inputs if reflect.FLAT not in module.decorations[it]}

    def jittered(op: int, args: Words) -> list[Instruction] | None:
        if op in reflect.ACCESS_CHAINS and args[2] in inputs:
            inputs.add(args[1])
        is_function = op == EXT_INST and args[3] in INEXACT_FUNCTIONS
        if not (op in INEXACT or is_function or op == reflect.LOAD and args[2] in inputs):
            return None
        type_id, result, *operands = args
        kind = module.types.get(type_id, (0,))
        scalar, lanes = (module.types[kind[1]], kind[2]) if kind[0] == reflect.VECTOR else (kind, 1)
        if scalar != (reflect.FLOAT, 32):
            return None
        value, bits, product, noise, changed = (shader.fresh() for _ in range(5))
        (integer, factor), (_, shift) = shader.unsigned(multiplier, lanes), shader.unsigned(28, lanes)
        return [
            (op, (type_id, value, *operands)),
            (BITCAST, (integer, bits, value)),
            (I_MUL, (integer, product, bits, factor)),
            (SHIFT_RIGHT, (integer, noise, product, shift)),
            (XOR, (integer, changed, bits, noise)),
            (BITCAST, (type_id, result, changed)),
        ]

    shader.replace(jittered)
