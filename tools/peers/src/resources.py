"""Hands a workload's buffers, images, samplers and constants to lavapipe's worker."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import reflect
from host import Failure, Record
from reflect import Entry, Module
from workload import Binding, Image, Sampler, Workload, name_of

# fmt: off
FORMATS = {  # GLSL name: (VkFormat, bytes per texel)
    "r8": (9, 1), "r8_snorm": (10, 1), "r8ui": (13, 1), "r8i": (14, 1),
    "rg8": (16, 2), "rg8_snorm": (17, 2), "rg8ui": (20, 2), "rg8i": (21, 2),
    "rgba8": (37, 4), "rgba8_snorm": (38, 4), "rgba8ui": (41, 4), "rgba8i": (42, 4),
    "r16": (70, 2), "r16_snorm": (71, 2), "r16ui": (74, 2), "r16i": (75, 2), "r16f": (76, 2),
    "rg16": (77, 4), "rg16_snorm": (78, 4), "rg16ui": (81, 4), "rg16i": (82, 4), "rg16f": (83, 4),
    "rgba16": (91, 8), "rgba16_snorm": (92, 8), "rgba16ui": (95, 8), "rgba16i": (96, 8), "rgba16f": (97, 8),
    "r32ui": (98, 4), "r32i": (99, 4), "r32f": (100, 4), "rg32ui": (101, 8), "rg32i": (102, 8), "rg32f": (103, 8),
    "rgba32ui": (107, 16), "rgba32i": (108, 16), "rgba32f": (109, 16),
    "rgb10_a2": (64, 4), "rgb10_a2ui": (68, 4), "r11f_g11f_b10f": (122, 4),
}
# fmt: on
# In Vulkan's order.
FILTERS, WRAPS = ["nearest", "linear"], ["repeat", "mirror", "clamp"]
COMPARISONS = ["never", "less", "equal", "less_or_equal", "greater", "not_equal", "greater_or_equal", "always"]
# VkImageViewType, by SPIR-V's dimension and whether it is an array.
VIEW_TYPES = {(0, 0): 0, (1, 0): 1, (2, 0): 2, (3, 0): 3, (0, 1): 4, (1, 1): 5, (3, 1): 6}
MOST_PUSH_BYTES, MOST_TEXELS_A_SIDE = 128, 16384

FUNCTION_PARAMETER, FUNCTION_CALL, COPY_OBJECT, SAMPLED_IMAGE = 55, 57, 83, 86
DEPTH_COMPARISONS = (89, 90, 93, 94, 97)


def file_of(binding: Binding) -> str:
    """Where the worker reads a resource, and leaves it."""
    return ".".join(map(str, binding))


def descriptors(entry: Entry) -> Iterator[tuple[Binding, str]]:
    for slot, (kind, length) in entry.bindings.items():
        for element in range(length):
            yield (*slot, element), kind


def prepare(module: Module, entry: Entry, workload: Workload, scratch: Path) -> list[Record]:
    """Writes the inputs into `scratch`, and returns the records that describe them."""
    records, comparing = entry.binding_records(), comparing_samplers(module, entry)
    for binding, kind in descriptors(entry):
        name, image = name_of(binding), None
        if kind == "input_attachment":
            raise Failure(f"{name}: subpass inputs are not supported")
        if kind in ("uniform_buffer", "storage_buffer"):
            data = workload.buffers[given(workload.buffers, binding, "buffer")]
            if not data:
                raise Failure(f"{name}: a buffer cannot be empty")
            (scratch / file_of(binding)).write_bytes(data)
            records.append(("buffer", *binding))
        elif kind != "sampler":
            image = workload.images[given(workload.images, binding, "image")]
            (scratch / file_of(binding)).write_bytes(image.data)
            records.append(image_record(binding, image, *entry.images[binding[:2]]))
        if kind.endswith("sampler"):
            sampler = workload.samplers.get(binding, Sampler("nearest", "nearest", "clamp"))
            is_integer = image is not None and image.format.endswith("i")  # which Vulkan does not filter
            filters = [0 if is_integer else FILTERS.index(it) for it in (sampler.filter, sampler.mip_filter)]
            comparison = int(binding[:2] in comparing), COMPARISONS.index(sampler.comparison)
            records.append(("sampler", *binding, *filters, WRAPS.index(sampler.wrap), *comparison))

    if entry.push and workload.push is None:
        raise Failure("the shader uses push constants; pass --push")
    if len(workload.push or b"") > MOST_PUSH_BYTES:
        raise Failure(f"push constants are limited to {MOST_PUSH_BYTES} bytes")
    (scratch / "push").write_bytes(workload.push or b"")
    return records


def given(bindings: dict[Binding, bytes] | dict[Binding, Image], binding: Binding, flag: str) -> Binding:
    """Vulkan wants all of an array bound, so an element that the shader never reaches is a copy of another."""
    same = [other for other in [binding, *bindings] if other in bindings and other[:2] == binding[:2]]
    if not same:
        raise Failure(f"the shader uses the {flag} at {name_of(binding)}; pass --{flag} {name_of(binding)}=...")
    return same[0]


def image_record(binding: Binding, image: Image, dimension: int, arrayed: int, multisampled: int) -> Record:
    name = name_of(binding)
    if image.format not in FORMATS:
        raise Failure(f"{name}: the format {image.format} is unknown")
    if multisampled:
        raise Failure(f"{name}: multisampled images are not supported")
    format_, texel_bytes = FORMATS[image.format]
    levels = [[max(1, side >> level) for side in image.extent] for level in range(image.levels)]
    size = sum(width * height * depth for width, height, depth in levels) * image.layers * texel_bytes
    if len(image.data) != size:
        raise Failure(f"{name}: the file has {len(image.data)} bytes, the image needs {size}")
    if dimension == 5:
        return "texels", *binding, format_
    if (dimension, arrayed) not in VIEW_TYPES or max(image.extent) > MOST_TEXELS_A_SIDE:
        raise Failure(f"{name}: lavapipe has no image of this shape")
    return (
        "image",
        *binding,
        format_,
        texel_bytes,
        VIEW_TYPES[dimension, arrayed],
        *image.extent,
        image.layers,
        image.levels,
    )


def comparing_samplers(module: Module, entry: Entry) -> set[reflect.Slot]:
    """Whether a sampler compares is part of its state in Vulkan, so each comparison is traced back to its sampler."""
    sources: defaultdict[int, list[int]] = defaultdict(list)
    pending, function, position = [], 0, 0
    arguments: defaultdict[tuple[int, int], list[int]] = defaultdict(list)  # by function and position
    for op, args in module.instructions:
        if op == reflect.FUNCTION:
            function, position = args[1], 0
        elif op == FUNCTION_PARAMETER:
            sources[args[1]] = arguments[function, position]  # the same list, which later calls add to
            position += 1
        elif op == FUNCTION_CALL:
            for at, argument in enumerate(args[3:]):
                arguments[args[2], at].append(argument)
        elif op in (reflect.LOAD, COPY_OBJECT, *reflect.ACCESS_CHAINS, SAMPLED_IMAGE):
            sources[args[1]].append(args[3 if op == SAMPLED_IMAGE else 2])
        elif op in DEPTH_COMPARISONS:
            pending.append(args[2])
    reached = set(pending)
    while pending:
        fresh = set(sources[pending.pop()]) - reached
        reached |= fresh
        pending += fresh
    return {slot for variable, slot in entry.resources.items() if variable in reached}


def constants(module: Module, settings: list[tuple[str, str]]) -> list[Record]:
    """Each setting is a constant's id or name, and its value, which takes the declared type."""
    records: dict[int, Record] = {}
    declared = [args for op, args in module.instructions if reflect.SPEC_TRUE <= op <= reflect.SPEC_CONSTANT]
    for key, text in settings:
        for type_id, constant, *_ in declared:
            number = module.decorations[constant].get(reflect.SPEC_ID)
            if number is not None and key in (str(number), module.names.get(constant)):
                data = constant_bytes(module, type_id, text)
                if data is None:
                    raise Failure(f"the type of the constant `{key}` cannot hold {text}")
                records[number] = ("spec", number, len(data), *struct.unpack("<2I", data.ljust(8, b"\0")))
    return list(records.values())


def constant_bytes(module: Module, type_id: int, text: str) -> bytes | None:
    with suppress(ValueError, OverflowError, struct.error):
        text = {"true": "1", "false": "0"}.get(text.lower(), text.lower())
        value = int(text, 16 if "x" in text else 10) if "x" in text or text.lstrip("+-").isdigit() else float(text)
        if module.types[type_id][0] == reflect.BOOL:
            return struct.pack("<I", int(value)) if value in (0, 1) else None
        code = module.scalar_code(type_id)
        if code in "efd":
            return struct.pack(f"<{code}", value)
        return struct.pack(f"<{code}", int(value)) if value == int(value) else None
    return None
