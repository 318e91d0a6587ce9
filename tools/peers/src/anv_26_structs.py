"""The structures of Mesa 26.1's compiler that its pipeline cache holds, with Mesa's names for the fields that are read."""

from ctypes import Structure, c_bool, c_int8, c_int32, c_uint8, c_uint16, c_uint32, c_uint64
from typing import Any

VARYINGS, VARYINGS_WITH_PATCHES = 64, 112


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Common(Structure):
    """brw_stage_prog_data"""

    _fields_ = (
        ("stage", c_uint32),
        ("push_sizes", c_uint16 * 4),
        ("robustness", c_uint32 * 2),
        *fields(c_uint32, "total_scratch total_shared program_size const_data_size const_data_offset num_relocs"),
        ("relocs", c_uint64),
        *fields(c_uint32, "has_ubo_pull ray_queries dispatch_grf_start_reg grf_used source_hash uses_atomics"),
    )


class Compute(Structure):
    """brw_cs_prog_data"""

    _fields_ = (
        ("base", Common),
        *fields(c_uint32 * 3, "local_size prog_offset"),
        *fields(c_uint32, "prog_mask prog_spilled"),
        ("flags", c_bool * 6),
        ("generate_local_id", c_uint8),
        ("walk_order", c_uint32),
        ("unread", c_uint32 * 7),
    )


class Fragment(Structure):
    """brw_fs_prog_data"""

    _fields_ = (
        ("base", Common),
        *fields(c_uint32, "num_per_primitive_inputs num_varying_inputs"),
        *fields(c_uint8, "dispatch_grf_start_reg_16 dispatch_grf_start_reg_32"),
        *fields(c_uint32, "prog_offset_16 prog_offset_32"),
        ("dispatch_state", c_uint8 * 11),
        *fields(c_bool, "uses_pos_offset uses_omask uses_kill uses_src_depth uses_src_w uses_depth_w_coefficients"),
        *fields(c_bool, "uses_pc_bary_coefficients uses_npc_bary_coefficients uses_sample_offsets uses_sample_mask"),
        ("other_flags", c_bool * 7),
        ("multisampling", c_uint32 * 8),
        *fields(c_uint32, "barycentric_interp_modes flat_inputs"),
        *fields(c_uint64, "inputs per_primitive_inputs"),
        ("urb_setup", c_int32 * VARYINGS),
        ("urb_setup_attribs", c_uint8 * (VARYINGS + 1)),
    )


class VueMap(Structure):
    """intel_vue_map"""

    _fields_ = (
        ("slots_valid", c_uint64),
        ("layout", c_uint32),
        *fields(c_int8 * VARYINGS_WITH_PATCHES, "varying_to_slot slot_to_varying"),
        ("num_slots", c_int32),
        ("unread", c_int32 * 4),
    )


class Vertex(Structure):
    """brw_vs_prog_data, with its brw_vue_prog_data"""

    _fields_ = (
        ("base", Common),
        ("vue_map", VueMap),
        *fields(c_uint32, "include_vue_handles urb_read_length"),
        ("unread", c_uint32 * 5),
        *fields(c_uint64, "inputs_read double_inputs_read"),
        *fields(c_bool, "uses_vertexid uses_instanceid uses_is_indexed_draw uses_firstvertex uses_baseinstance"),
        *fields(c_bool, "uses_drawid no_vf_slot_compaction"),
        ("vf_component_packing", c_uint32 * 4),
    )
