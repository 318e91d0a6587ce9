//! A buffer or other run of bytes that the search fills, and the typed fields that it is made of.

use genlab_ir::{BufferKind, DataType, Stage};
use genlab_semantics::{Binding, Numeric};

use crate::distribution::{Distribution, parameter};
use crate::images::Texture;
use crate::rng::Rng;
use crate::scene::{SLOT_BYTES, record_bytes, records_per_item};

/// An array that runs to the end of its buffer starts with this many elements, within the next two bounds.
const OPEN_ELEMENTS: u32 = 4096;
const MIN_OPEN_BYTES: u32 = 32 << 10;
const MAX_OPEN_BYTES: u32 = 128 << 10;

/// One scalar of a type, in every element of the arrays around it.
pub struct Field {
    pub numeric: Numeric,
    pub bytes: u32,
    /// How it starts, where its name or shape tells what it is.
    pub hint: Option<Distribution>,
    /// An interpolated input: every three are the corners of a triangle.
    pub smooth: bool,
    pub offset: u32,
    /// The stride and length of those arrays, outermost first.
    arrays: Vec<(u32, u32)>,
}

/// Where the bytes of a block lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub enum Storage {
    Buffer(Binding),
    Push,
    /// The input records of a scene.
    Inputs,
    /// An image that is a table of numbers.
    Texels(Binding),
}

pub struct Block {
    pub storage: Storage,
    /// Uniform buffers and push constants hold sizes and options rather than data.
    pub parameters: bool,
    pub writable: bool,
    pub fields: Vec<Field>,
    pub initial_bytes: u32,
    /// It ends in an array without a length, so it may grow.
    pub open: bool,
}

impl Block {
    /// `hinted` says to heed the names and shapes that graphics shaders give their uniforms.
    pub fn new(storage: Storage, kind: BufferKind, layout: &DataType, hinted: bool) -> Self {
        let (parameters, writable) = (kind == BufferKind::Uniform, kind == BufferKind::Writable);
        let mut block =
            Block { storage, parameters, writable, fields: vec![], initial_bytes: layout.size(), open: false };
        block.add_fields(layout, 0, &[], hinted.then_some(""));
        block.initial_bytes = padded(block.initial_bytes);
        block
    }

    pub fn of_inputs(stage: &Stage, items: u32) -> Option<Self> {
        let (record, records) = (record_bytes(stage), items.saturating_mul(records_per_item(stage)));
        let mut fields = Vec::new();
        for (slot, varying) in (0..).zip(stage.inputs()) {
            let smooth = matches!(stage, Stage::Fragment { .. }) && !varying.flat;
            let component = |index: u32| Field::repeated(varying.numeric, slot * SLOT_BYTES + 4 * index, record);
            fields.extend((0..4).map(|index| Field { smooth, ..component(index) }));
        }
        (record > 0).then(|| Block::data(Storage::Inputs, fields, record.saturating_mul(records)))
    }

    /// `None` unless each channel is a dword.
    pub fn of_texels(texture: &Texture) -> Option<Self> {
        let (channels, bytes) = (texture.format.channels() as u32, texture.format.bytes() as u32);
        let fields = (0..channels).map(|channel| Field::repeated(texture.format.numeric(), 4 * channel, bytes));
        (bytes == 4 * channels).then(|| Block::data(Storage::Texels(texture.info.binding), fields.collect(), 0))
    }

    fn data(storage: Storage, fields: Vec<Field>, initial_bytes: u32) -> Self {
        Block { storage, parameters: false, writable: false, fields, initial_bytes, open: false }
    }

    /// `name` is that of the innermost member, if hints are wanted.
    fn add_fields(&mut self, layout: &DataType, offset: u32, arrays: &[(u32, u32)], name: Option<&str>) {
        match *layout {
            DataType::Scalar { numeric, bytes } => {
                let hint = name.filter(|_| numeric == Numeric::Float).and_then(Distribution::for_name);
                self.fields.push(Field { numeric, bytes, hint, smooth: false, offset, arrays: arrays.to_vec() });
            }
            DataType::Struct(ref members) => {
                for member in members {
                    let name = name.and(Some(member.name.as_str()));
                    self.add_fields(&member.layout, offset.saturating_add(member.offset), arrays, name);
                }
            }
            DataType::Array { ref element, stride: 0, .. } => self.add_fields(element, offset, arrays, name),
            // The components of a vector have meanings of their own, such as the corners of a box.
            DataType::Array { ref element, stride, length: Some(length @ ..=4) }
                if matches!(**element, DataType::Scalar { .. }) =>
            {
                for index in 0..length {
                    self.add_fields(element, offset.saturating_add(stride.saturating_mul(index)), arrays, name);
                }
            }
            DataType::Array { ref element, stride, length } => {
                if length.is_none() {
                    let bytes = stride.saturating_mul(OPEN_ELEMENTS).clamp(MIN_OPEN_BYTES, MAX_OPEN_BYTES).max(stride);
                    self.initial_bytes = self.initial_bytes.max(offset.saturating_add(bytes));
                    self.open = true;
                }
                let first = self.fields.len();
                self.add_fields(element, offset, &[arrays, &[(stride, length.unwrap_or(u32::MAX))]].concat(), name);
                if let Some(columns) = matrix_columns(layout).filter(|_| name.is_some()) {
                    for (row, field) in (0..).zip(&mut self.fields[first..]) {
                        field.hint = Some(Distribution::MatrixRow { row, columns });
                    }
                }
            }
        }
    }

    /// Joins two views of one binding. Integers can make do with the bits of floats better than the reverse.
    pub fn merge(self, other: Block) -> Block {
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

/// The size of a block whose type spans this many bytes.
pub fn padded(bytes: u32) -> u32 {
    bytes.max(1).checked_next_multiple_of(16).unwrap_or(u32::MAX)
}

/// How many vectors of floats a type holds, if it has the shape of a matrix.
fn matrix_columns(layout: &DataType) -> Option<u32> {
    fn short(layout: &DataType) -> Option<(&DataType, u32)> {
        match layout {
            DataType::Array { element, length: Some(length @ 2..=4), .. } => Some((element, *length)),
            _ => None,
        }
    }
    let (column, columns) = short(layout)?;
    matches!(short(column)?.0, DataType::Scalar { numeric: Numeric::Float, .. }).then_some(columns)
}

impl Field {
    /// A dword in each record of a block.
    fn repeated(numeric: Numeric, offset: u32, stride: u32) -> Self {
        Field { numeric, bytes: 4, hint: None, smooth: false, offset, arrays: vec![(stride, u32::MAX)] }
    }

    pub fn is_repeated(&self) -> bool {
        !self.arrays.is_empty()
    }

    /// A distribution that suits it. `constants` are those of the code that reads it.
    pub fn random_distribution(&self, constants: &[u32], rng: &mut Rng) -> Distribution {
        if let Some(hint) = self.hint.as_ref().filter(|_| !rng.one_in(4)) {
            return hint.clone();
        }
        match self.numeric {
            Numeric::Float => Distribution::for_floats(constants, !self.is_repeated(), rng),
            _ if self.is_repeated() => Distribution::for_data(constants, self.numeric == Numeric::Signed, rng),
            _ => Distribution::Constant(parameter(constants, rng)),
        }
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
