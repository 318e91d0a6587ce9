//! The shader's inputs as the search sees them: blocks of bytes made of typed fields, and images.

use std::collections::BTreeMap;

use genlab_ir::{BufferKind, DataType, ImageInfo, Interface, Space};
use genlab_semantics::{Binding, Numeric};

use super::{MAX_BYTES, WorkloadError, images};

/// An array that runs to the end of its buffer starts with this many elements, within the next two bounds.
const OPEN_ELEMENTS: u32 = 4096;
const MIN_OPEN_BYTES: u32 = 32 << 10;
const MAX_OPEN_BYTES: u32 = 128 << 10;

/// One scalar of a type, in every element of the arrays around it.
pub struct Field {
    pub numeric: Numeric,
    pub bytes: u32,
    offset: u32,
    /// The stride and length of those arrays, outermost first.
    arrays: Vec<(u32, u32)>,
}

/// A buffer, or the push constants.
pub struct Block {
    /// `None` for the push constants.
    pub binding: Option<Binding>,
    /// Uniform buffers and push constants hold sizes and options rather than data.
    pub parameters: bool,
    pub writable: bool,
    pub fields: Vec<Field>,
    pub initial_bytes: u32,
    /// It ends in an array without a length, so it may grow.
    pub open: bool,
}

pub struct Layout {
    pub blocks: Vec<Block>,
    /// In the order of the interface.
    pub images: Vec<ImageInfo>,
    pub samplers: Vec<Binding>,
    pub shared_bytes: u32,
    /// The block of each buffer of the interface.
    buffer_blocks: Vec<usize>,
}

impl Layout {
    pub fn new(interface: &Interface) -> Result<Self, WorkloadError> {
        let mut by_binding: BTreeMap<Binding, Block> = BTreeMap::new();
        for info in interface.buffers.values() {
            let view = Block::new(Some(info.binding), info.kind, &info.layout);
            let block = match by_binding.remove(&info.binding) {
                Some(other) => other.merge(view),
                None => view,
            };
            by_binding.insert(info.binding, block);
        }
        let position = |binding: Binding| by_binding.range(..binding).count();
        let buffer_blocks = interface.buffers.values().map(|info| position(info.binding)).collect();
        let push = interface.push.as_ref().map(|layout| Block::new(None, BufferKind::Uniform, layout));
        let blocks: Vec<Block> = by_binding.into_values().chain(push).collect();

        let images: Vec<ImageInfo> = interface.images.values().cloned().collect();
        let block_bytes: u64 = blocks.iter().map(|block| u64::from(block.initial_bytes)).sum();
        let bytes = block_bytes + images::bytes(&images, images::INITIAL_SIDE)?;
        if bytes > MAX_BYTES {
            return Err(WorkloadError::MemoryLimit(bytes));
        }
        Ok(Layout {
            blocks,
            images,
            samplers: interface.samplers.values().map(|info| info.binding).collect(),
            shared_bytes: interface.shared_bytes,
            buffer_blocks,
        })
    }

    /// The block that holds an address space, if the workload supplies it.
    pub fn block_of(&self, space: Space) -> Option<usize> {
        match space {
            Space::Buffer(id) => Some(self.buffer_blocks[id.as_u32() as usize]),
            Space::Push => self.blocks.len().checked_sub(1),
            Space::Shared | Space::Constant => None,
        }
    }
}

impl Block {
    fn new(binding: Option<Binding>, kind: BufferKind, layout: &DataType) -> Self {
        let (parameters, writable) = (kind == BufferKind::Uniform, kind == BufferKind::Writable);
        let mut block =
            Block { binding, parameters, writable, fields: vec![], initial_bytes: layout.size(), open: false };
        block.add_fields(layout, 0, &[]);
        block.initial_bytes = block.initial_bytes.max(1).checked_next_multiple_of(16).unwrap_or(u32::MAX);
        block
    }

    fn add_fields(&mut self, layout: &DataType, offset: u32, arrays: &[(u32, u32)]) {
        match *layout {
            DataType::Scalar { numeric, bytes } => {
                self.fields.push(Field { numeric, bytes, offset, arrays: arrays.to_vec() });
            }
            DataType::Struct(ref members) => {
                for member in members {
                    self.add_fields(&member.layout, offset.saturating_add(member.offset), arrays);
                }
            }
            DataType::Array { ref element, stride: 0, .. } => self.add_fields(element, offset, arrays),
            // The components of a vector have meanings of their own, such as the corners of a box.
            DataType::Array { ref element, stride, length: Some(length @ ..=4) }
                if matches!(**element, DataType::Scalar { .. }) =>
            {
                for index in 0..length {
                    self.add_fields(element, offset.saturating_add(stride.saturating_mul(index)), arrays);
                }
            }
            DataType::Array { ref element, stride, length } => {
                if length.is_none() {
                    let bytes = stride.saturating_mul(OPEN_ELEMENTS).clamp(MIN_OPEN_BYTES, MAX_OPEN_BYTES).max(stride);
                    self.initial_bytes = self.initial_bytes.max(offset.saturating_add(bytes));
                    self.open = true;
                }
                self.add_fields(element, offset, &[arrays, &[(stride, length.unwrap_or(u32::MAX))]].concat());
            }
        }
    }

    /// Joins two views of one binding. Integers can make do with the bits of floats better than the reverse.
    fn merge(self, other: Block) -> Block {
        let has_floats = |block: &Block| block.fields.iter().any(|field| field.numeric == Numeric::Float);
        let (kept, dropped) = if has_floats(&other) && !has_floats(&self) { (other, self) } else { (self, other) };
        Block {
            writable: kept.writable || dropped.writable,
            initial_bytes: kept.initial_bytes.max(dropped.initial_bytes),
            open: kept.open || dropped.open,
            ..kept
        }
    }

    /// The field that an address lies in.
    pub fn field_at(&self, address: u32) -> Option<usize> {
        self.fields.iter().position(|field| field.holds(address))
    }
}

impl Field {
    pub fn is_repeated(&self) -> bool {
        !self.arrays.is_empty()
    }

    fn holds(&self, address: u32) -> bool {
        // By falling stride, since the outer array of a row-major matrix has the smaller one.
        let mut arrays = self.arrays.clone();
        arrays.sort_by(|a, b| b.cmp(a));
        let within =
            |rest: u32, &(stride, length): &(u32, u32)| rest - stride * (rest / stride).min(length.saturating_sub(1));
        address.checked_sub(self.offset).is_some_and(|rest| arrays.iter().fold(rest, within) < self.bytes)
    }

    /// Visits the field's addresses that are below `end`.
    pub fn each_address(&self, end: u32, visit: &mut impl FnMut(u32)) {
        fn descend(start: u32, arrays: &[(u32, u32)], end: u32, visit: &mut impl FnMut(u32)) {
            let Some((&(stride, length), inner)) = arrays.split_first() else { return visit(start) };
            for address in (start..end).step_by(stride as usize).take(length as usize) {
                descend(address, inner, end, visit);
            }
        }
        if self.offset < end {
            descend(self.offset, &self.arrays, end, visit);
        }
    }
}
