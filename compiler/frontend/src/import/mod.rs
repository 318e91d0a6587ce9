//! One entry point of a SPIR-V module to the IR.
//!
//! The importer runs through the entry point in program order, inlining calls as it meets them,
//! and maps each id to an [`Item`](items::Item): scalars, a pointer or a resource. A global that cannot
//! be imported keeps its fault until something uses it, so a shader is judged by what its entry point needs.

// What the importer is made of. These know nothing of it.
mod address;
mod calls;
mod choice;
mod execution_modes;
mod float_controls;
mod frame;
mod geometry;
mod image_type;
mod input_slots;
mod invariance;
mod items;
mod kills;
mod layout;
mod math;
mod number;
mod outputs;
mod packing;
mod pointer;
mod ports;
mod record;
mod resources;
mod sharing;
mod tables;
mod types;

mod importer;

// Its methods. `entry_point` is where to start, and `dispatch` leads to each family of instructions.
mod access_chains;
mod arithmetic;
mod atomic;
mod binding;
mod built_ins;
mod casts;
mod composite;
mod compute;
mod dispatch;
mod dot_product;
mod emission;
mod entry_point;
mod extended;
mod float_modes;
mod flow;
mod fragment;
mod globals;
mod image;
mod inputs;
mod linear;
mod memory;
mod names;
mod operands;
mod private;
mod sample;
mod subgroup;
mod type_declarations;

pub use entry_point::import;
