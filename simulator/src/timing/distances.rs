//! The in-order pipes of a software scoreboard, in which an instruction waits for the one so many places back.

use genlab_isa::{DistancePipe, Instruction, Target, Tracking};

/// Room for every [`DistancePipe`], and for the longest distance.
const PIPES: usize = 8;
const DEPTH: usize = 8;

/// What an instruction has to do with those pipes.
#[derive(Clone, Copy)]
pub(super) struct Distances {
    /// The pipe that counts it. If none does, one that nothing waits for.
    counted_in: u8,
    /// A bit for each pipe that it waits for.
    awaited: u8,
    back: u8,
}

impl Distances {
    pub fn of(instruction: &Instruction, target: &Target) -> Self {
        let mut distances = Distances { counted_in: DistancePipe::All as u8, awaited: 0, back: 0 };
        let Some(scoreboard) = &target.scoreboard else { return distances };
        if let Tracking::Distance(pipe) = scoreboard.tracking(instruction) {
            distances.counted_in = pipe as u8;
        }
        if let Some(distance) = instruction.swsb.distance {
            let pipes = scoreboard.pipes_awaited(instruction, distance.pipe).iter();
            (distances.awaited, distances.back) = (pipes.fold(0, |all, &pipe| all | 1 << pipe as u8), distance.back);
        }
        distances
    }

    #[inline(always)]
    pub fn waits(self) -> bool {
        self.awaited != 0
    }
}

/// For each pipe of a thread, a ring with the times at which its latest instructions are complete.
#[derive(Default)]
pub(super) struct Pipelines {
    latest: [u8; PIPES],
    complete: [[u64; DEPTH]; PIPES],
}

impl Pipelines {
    /// Notes an instruction whose result lands at this time. It cannot overtake the one before it.
    #[inline(always)]
    pub fn enter(&mut self, distances: Distances, lands: u64) {
        let pipe = usize::from(distances.counted_in) % PIPES;
        let (ring, before) = (&mut self.complete[pipe], self.latest[pipe]);
        self.latest[pipe] = before.wrapping_add(1);
        ring[(usize::from(before) + 1) % DEPTH] = lands.max(ring[usize::from(before) % DEPTH]);
    }

    /// When the instructions that one waits for are complete.
    #[inline(always)]
    pub fn complete(&self, Distances { mut awaited, back, .. }: Distances) -> u64 {
        let mut time = 0;
        while awaited != 0 {
            let pipe = awaited.trailing_zeros() as usize % PIPES;
            let place = usize::from(self.latest[pipe].wrapping_add(1).wrapping_sub(back)) % DEPTH;
            time = time.max(self.complete[pipe][place]);
            awaited &= awaited - 1;
        }
        time
    }
}
