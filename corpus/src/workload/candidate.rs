//! A workload under construction.

use genlab_semantics::{Buffer, Filter, Numeric, Sampler, Workload, Wrap, float};

use super::dice::Dice;
use super::layout::{Block, Field, Layout};
use super::style::Style;
use super::{MAX_BYTES, Subject, images};

/// No buffer grows past this: every cell copies and compares it.
pub const MAX_GROWN_BYTES: u32 = 1 << 20;

#[derive(Clone)]
pub struct Candidate {
    pub workload: Workload,
    /// How each field of each block was last filled, and will be if the block grows.
    styles: Vec<Vec<Style>>,
}

impl Candidate {
    /// Ordinary floats, `size` in every integer parameter, and integer data below `limit`.
    pub fn plain(subject: &Subject, size: u32, limit: u32, dice: &mut Dice) -> Self {
        let layout = &subject.layout;
        let style = |block: &Block, field: &Field| match (field.numeric, block.parameters || !field.is_repeated()) {
            (Numeric::Float, true) => Style::POSITIVE_FLOATS,
            (Numeric::Float, false) => Style::ORDINARY_FLOATS,
            (_, true) => Style::Constant(size),
            (_, false) => Style::Range { from: 0, count: limit },
        };
        let styles = layout.blocks.iter().map(|block| block.fields.iter().map(|field| style(block, field)).collect());
        let groups = subject.dispatch.shape(subject.dispatch.wanted, dice);
        let mut this = Candidate { workload: Workload { groups, ..Workload::default() }, styles: styles.collect() };
        for (index, block) in layout.blocks.iter().enumerate() {
            this.resize(layout, index, block.initial_bytes, dice);
        }
        this.paint_images(layout, images::INITIAL_SIDE, dice);
        let sampler =
            Sampler { filter: Filter::Linear, mip_filter: Filter::Linear, wrap: Wrap::Repeat, ..Sampler::default() };
        this.workload.resources.samplers = layout.samplers.iter().map(|&binding| (binding, sampler)).collect();
        this
    }

    pub fn bytes(&self, block: &Block) -> &[u8] {
        match block.binding {
            Some(binding) => self.workload.resources.buffers.get(&binding).map_or(&[], Buffer::bytes),
            None => &self.workload.push,
        }
    }

    fn bytes_mut(&mut self, block: &Block) -> &mut [u8] {
        match block.binding {
            Some(binding) => self.workload.resources.buffers.entry(binding).or_default().bytes_mut(),
            None => &mut self.workload.push,
        }
    }

    pub fn total_bytes(&self) -> u64 {
        let resources = &self.workload.resources;
        let all = resources.buffers.values().map(Buffer::bytes).chain(resources.images.values().map(|it| it.bytes()));
        all.map(|bytes| bytes.len() as u64).sum()
    }

    /// The dword at an address, or zero beyond the end.
    pub fn dword(&self, block: &Block, address: u32) -> u32 {
        self.bytes(block).as_chunks().0.get(address as usize / 4).map_or(0, |&bytes| u32::from_le_bytes(bytes))
    }

    pub fn set_dword(&mut self, block: &Block, address: u32, value: u32) {
        if let Some(bytes) = self.bytes_mut(block).as_chunks_mut().0.get_mut(address as usize / 4) {
            *bytes = value.to_le_bytes();
        }
    }

    /// Fills a field anew in every element.
    pub fn restyle(&mut self, layout: &Layout, block: usize, field: usize, style: Style, dice: &mut Dice) {
        let info = &layout.blocks[block];
        fill(self.bytes_mut(info), 0, &info.fields[field], &style, dice);
        self.styles[block][field] = style;
    }

    /// Makes a block longer if it may be, so that it holds `address`.
    pub fn grow(&mut self, layout: &Layout, block: usize, address: u32, dice: &mut Dice) {
        let bytes = (address.min(MAX_GROWN_BYTES - 1) + 1).next_power_of_two();
        let longer = bytes as usize > self.bytes(&layout.blocks[block]).len();
        if layout.blocks[block].open && longer && self.total_bytes() + u64::from(bytes) <= MAX_BYTES {
            self.resize(layout, block, bytes, dice);
        }
    }

    fn resize(&mut self, layout: &Layout, block: usize, length: u32, dice: &mut Dice) {
        let info = &layout.blocks[block];
        let mut bytes = self.bytes(info).to_vec();
        let kept = bytes.len() as u32;
        bytes.resize(length as usize, 0);
        for (field, style) in info.fields.iter().zip(&self.styles[block]) {
            fill(&mut bytes, kept, field, style, dice);
        }
        match info.binding {
            Some(binding) => drop(self.workload.resources.buffers.insert(binding, bytes.into())),
            None => self.workload.push = bytes,
        }
    }

    /// Replaces every image. They get one size, since shaders often ask one image for the size of another.
    pub fn paint_images(&mut self, layout: &Layout, side: u32, dice: &mut Dice) {
        let paint = layout.images.iter().map(|info| (info.binding, images::random(info, side, dice)));
        self.workload.resources.images = paint.collect();
    }
}

/// Fills a field from byte `start` on.
fn fill(bytes: &mut [u8], start: u32, field: &Field, style: &Style, dice: &mut Dice) {
    let is_half = field.numeric == Numeric::Float && field.bytes == 2;
    let size = field.bytes.min(4) as usize;
    let mut index = 0;
    field.each_address(bytes.len() as u32, &mut |address| {
        if let Some(item) = bytes[address as usize..].get_mut(..size).filter(|_| address >= start) {
            let bits = style.draw(index, dice);
            let bits = if is_half { float::to_half(f32::from_bits(bits)) } else { bits };
            item.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        index += 1;
    });
}
