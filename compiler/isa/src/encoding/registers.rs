//! The numbers of architecture registers.

use crate::{Arf, Target};

pub(super) fn arf_number(reg: Arf, target: &Target) -> Option<u8> {
    Some(match reg {
        Arf::Address => 0x10,
        Arf::Accumulator(number) if number < target.format.first_macro_accumulator + 8 => 0x20 + number,
        Arf::Flag(number) if number < target.flags / 2 => 0x30 + number,
        Arf::ChannelEnable => 0x40,
        Arf::Scalar if target.features.gathering_sends => 0x60,
        Arf::State => 0x70,
        Arf::Control => 0x80,
        Arf::Notification => 0x90,
        Arf::Ip => 0xA0,
        Arf::Timestamp => 0xC0,
        Arf::Accumulator(_) | Arf::Flag(_) | Arf::Scalar => return None,
    })
}

pub(super) fn arf(number: u8, target: &Target) -> Option<Arf> {
    use Arf::*;
    let index = number & 15;
    [Accumulator(index), Flag(index), Address, ChannelEnable, Scalar, State, Control, Notification, Ip, Timestamp]
        .into_iter()
        .find(|&reg| arf_number(reg, target) == Some(number))
}
