//! The fast path for instructions of 32 lanes, which run as two of 16.

use genlab_isa::{Destination, Footprint, Instruction, Place, PredicateMode, Source, Target};

use super::enable::Enable;
use super::lanewise;
use super::registers::Registers;
use super::vector::{Vector, Workspace};
use crate::{Cause, Engine};

const LANES: u8 = 16;

struct Half {
    instruction: Instruction,
    enable: Enable,
    vector: Vector,
}

pub(super) struct Halves([Half; 2]);

/// The lanes of an instruction from `first` on, as one of their own.
fn half(whole: &Instruction, first: u8, target: &Target) -> Instruction {
    let moved = |place: Place, bytes: usize| target.address(place).map_or(place, |start| target.place(start + bytes));
    let lane = usize::from(first);
    Instruction {
        exec_size: LANES,
        channel_offset: whole.channel_offset + first,
        dst: Destination { place: moved(whole.dst.place, whole.dst.offset(lane)), ..whole.dst },
        src: whole.src.map(|source| Source { place: moved(source.place, source.offset(lane)), ..source }),
        ..*whole
    }
}

impl Halves {
    /// `None` unless both halves have a fast form, and the second reads nothing that the first writes.
    pub fn new(whole: &Instruction, target: &Target, engine: Engine) -> Option<Box<Self>> {
        let is_lanewise = whole.predicate.is_none_or(|predicate| predicate.mode == PredicateMode::PerLane);
        if whole.exec_size != 2 * LANES || !is_lanewise || whole.src.iter().any(|it| it.region.width > LANES) {
            return None;
        }
        let instructions = [0, LANES].map(|first| half(whole, first, target));
        let footprints = instructions.map(|instruction| Footprint::of(&instruction, target));
        if footprints[0].writes.grfs.meets(&footprints[1].reads.grfs) {
            return None;
        }
        let prepare = |index: usize| {
            let instruction = instructions[index];
            let vector = Vector::new(&instruction, &footprints[index], target, engine)?;
            Some(Half { instruction, enable: Enable::of(&instruction), vector })
        };
        Some(Box::new(Halves([prepare(0)?, prepare(1)?])))
    }

    #[inline(always)]
    pub fn execute(&self, active: u32, registers: &mut Registers, room: &mut Workspace) -> Result<(), Cause> {
        for Half { instruction, enable, vector } in &self.0 {
            if !vector.execute(enable, active, registers, room) {
                lanewise::execute(instruction, enable, active, registers)?;
            }
        }
        Ok(())
    }
}
