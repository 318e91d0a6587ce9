//! Which element of a source each lane reads.

use super::types::Type;

/// A row must not cross from one register to the next, and no target has registers smaller than this.
const ROW_BYTES: usize = 32;

/// `<vertical;width,horizontal>`, in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub vertical: u8,
    pub width: u8,
    pub horizontal: u8,
}

impl Region {
    pub const SCALAR: Self = Self::new(0, 1, 0);
    /// As a vertical stride: each row of an indirect source has an address of its own in a0.
    pub const PER_ROW: u8 = u8::MAX;

    pub const fn new(vertical: u8, width: u8, horizontal: u8) -> Self {
        Self { vertical, width, horizontal }
    }

    /// One element every `stride`, in the widest rows that fit any GRF.
    pub const fn strided(ty: Type, stride: u8) -> Self {
        if stride == 0 || stride > 4 {
            return Self::new(stride, 1, 0);
        }
        let width = ROW_BYTES / (ty.bytes() * stride as usize);
        Self::rows(if width > 16 { 16 } else { width as u8 }, stride)
    }

    const fn rows(width: u8, stride: u8) -> Self {
        Self::new(width.wrapping_mul(stride), width, if width == 1 { 0 } else { stride })
    }

    /// The same elements for `exec_size` lanes, written as the region rules demand.
    pub const fn fitted(self, exec_size: u8) -> Self {
        if self.vertical == Self::PER_ROW {
            self
        } else if exec_size == 1 {
            Self::SCALAR
        } else if self.width > exec_size && self.horizontal != 0 {
            Self::rows(exec_size, self.horizontal)
        } else {
            self
        }
    }

    pub const fn is_scalar(self) -> bool {
        self.vertical == 0 && (self.horizontal == 0 || self.width == 1)
    }

    /// The elements from each of `exec_size` lanes to the next, if that is the same for all.
    pub fn stride(self, exec_size: u8) -> Option<u8> {
        match self {
            Self { vertical: Self::PER_ROW, .. } => None,
            _ if exec_size == 1 => Some(0),
            Self { vertical, width: 0 | 1, .. } => Some(vertical),
            Self { vertical, width, horizontal } => {
                (width >= exec_size || Some(vertical) == width.checked_mul(horizontal)).then_some(horizontal)
            }
        }
    }

    /// The element that `lane` reads; with [`Self::PER_ROW`], counted from its row's address.
    pub const fn element(self, lane: usize) -> usize {
        let width = if self.width == 0 { 1 } else { self.width as usize };
        let vertical = if self.vertical == Self::PER_ROW { 0 } else { self.vertical as usize };
        lane / width * vertical + lane % width * self.horizontal as usize
    }
}
