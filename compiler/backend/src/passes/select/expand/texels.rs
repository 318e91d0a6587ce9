//! Converts the texels that a typed read gives unconverted. Typed writes convert every format themselves.

use genlab_ir::semantics::{Arithmetic, Encoding, Format, Numeric, Op};
use genlab_ir::{
    BufferInfo, BufferKind, DataType, Exit, If, ImageId, ImageInfo, Inst, InstKind, Node, Operand, Region, Space, Width,
};
use genlab_isa::Features;

use super::Expander;

/// The formats that a storage image may have and the target reads raw.
pub(super) fn raw_formats(image: &ImageInfo, features: &Features) -> Vec<Format> {
    let is_possible = |format: Format| image.format.map_or(format.numeric() == image.numeric, |it| it == format);
    let is_narrow = |format: Format| format.numeric() != Numeric::Unsigned && format.layout().1[0] < 32;
    let formats = Format::ALL.iter().copied();
    formats
        .filter(|&it| is_possible(it) && features.reads_raw(it.is_normalised(), it.is_packed(), is_narrow(it)))
        .collect()
}

impl Expander<'_> {
    pub(super) fn converts(&self, image: ImageId) -> bool {
        !raw_formats(&self.shader.interface.images[image], self.features).is_empty()
    }

    pub(super) fn load_and_convert(&mut self, image: ImageId, load: &Inst) {
        let texel = if let Some(format) = self.shader.interface.images[image].format {
            let raw = self.emit_like(load, format.raw().channels());
            self.unpack(format, &raw)
        } else {
            // As in Mesa, the code asks for the format, and has a conversion for each.
            let (raw, actual) = (self.emit_like(load, 4), self.format_of(image));
            let formats = raw_formats(&self.shader.interface.images[image], self.features);
            formats.into_iter().fold(raw.clone(), |otherwise, format| self.unpack_if(actual, format, &raw, otherwise))
        };
        self.replaced.extend(load.results.iter().copied().zip(texel));
    }

    fn format_of(&mut self, image: ImageId) -> Operand {
        let ImageInfo { name, binding, .. } = self.shader.interface.images[image].clone();
        let (kind, layout) = (BufferKind::Uniform, DataType::Scalar { numeric: Numeric::Unsigned, bytes: 4 });
        let info = BufferInfo { name, binding, kind, restrict: true, layout, initial: Vec::new() };
        let buffer = self.shader.interface.buffers.push(info);
        self.formats.insert(buffer, image);
        self.emit(InstKind::Load { space: Space::Buffer(buffer), width: Width::Dword }, &[Operand::Const(0)], 1)[0]
    }

    fn unpack_if(&mut self, actual: Operand, format: Format, raw: &[Operand], otherwise: Vec<Operand>) -> Vec<Operand> {
        let condition = self.with(Op::IEq, actual, format as u32);
        let outer = std::mem::take(&mut self.open);
        let texel = self.unpack(format, raw);
        let arm = |nodes, operands| Region { nodes, exit: Exit { operands, ..Exit::default() } };
        let then = arm(std::mem::replace(&mut self.open, outer).nodes, texel);
        let branch = If { condition, then, otherwise: arm(Vec::new(), otherwise), results: self.new_values(4) };
        let results = branch.results.iter().copied().map(Operand::Value).collect();
        self.open.nodes.push(Node::If(Box::new(branch)));
        results
    }

    /// The four channels, bit for bit as [`Format::unpack`] gives them.
    fn unpack(&mut self, format: Format, raw: &[Operand]) -> Vec<Operand> {
        let (encoding, widths) = format.layout();
        let one = if format.numeric() == Numeric::Float { 1f32.to_bits() } else { 1 };
        let mut texel = [0, 0, 0, one].map(Operand::Const);
        let mut first = 0;
        for (channel, &bits) in texel.iter_mut().zip(widths) {
            *channel = self.decode(encoding, raw[first as usize / 32], first % 32, bits);
            first += bits;
        }
        texel.into()
    }

    /// The channel in so many `bits` of a dword, from bit `first` on.
    fn decode(&mut self, encoding: Encoding, dword: Operand, first: u32, bits: u32) -> Operand {
        let ones = u32::MAX >> (32 - bits);
        let stored = if matches!(encoding, Encoding::Snorm | Encoding::Sint) {
            let raised = self.shift(Op::Shl, dword, 32 - first - bits);
            self.shift(Op::Sar, raised, 32 - bits)
        } else {
            let lowered = self.shift(Op::Shr, dword, first);
            if first + bits == 32 { lowered } else { self.with(Op::And, lowered, ones) }
        };
        match encoding {
            Encoding::Unorm => self.fraction(Op::UToF, stored, ones),
            Encoding::Snorm => {
                let fraction = self.fraction(Op::SToF, stored, ones / 2);
                self.with(Op::FMax, fraction, (-1f32).to_bits())
            }
            // The floats of 10 and 11 bits are halves without the sign and the lowest bits.
            Encoding::Float if bits <= 16 => {
                let half = self.shift(Op::Shl, stored, 15u32.saturating_sub(bits));
                self.apply(Op::HalfToF, &[half])
            }
            Encoding::Uint | Encoding::Sint | Encoding::Float => stored,
        }
    }

    /// An integer over `whole`, correctly rounded. That takes the reciprocal in two parts, and one instruction more
    /// than the plain product, which is sometimes one unit off.
    fn fraction(&mut self, conversion: Op, integer: Operand, whole: u32) -> Operand {
        let (number, reciprocal) = (self.apply(conversion, &[integer]), 1.0 / f64::from(whole));
        let high = reciprocal as f32;
        let correction = self.with(Op::FMul, number, ((reciprocal - f64::from(high)) as f32).to_bits());
        self.apply(Op::FMad, &[number, Operand::Const(high.to_bits()), correction])
    }

    fn shift(&mut self, op: Op, value: Operand, count: u32) -> Operand {
        if count == 0 { value } else { self.with(op, value, count) }
    }

    fn with(&mut self, op: Op, value: Operand, constant: u32) -> Operand {
        self.apply(op, &[value, Operand::Const(constant)])
    }
}
