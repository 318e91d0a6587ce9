//! What execution tells the timing model about one thread: where each branch went, and what each
//! message touched. Straight-line code leaves nothing.

/// The most entries that one thread may record, about 64 MB.
const LIMIT: usize = 1 << 24;

/// Who serves a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Service {
    /// The data port, for buffers and storage images.
    Global,
    /// The data port, for a private array. Lines count from the start of the thread's scratch.
    Private,
    /// Likewise, for a spill or fill.
    Spill,
    Shared,
    Sampler,
    Urb,
    RenderTarget,
    Fence,
    Barrier,
    Spawner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transfer {
    Read,
    Write,
    Atomic,
}

/// One executed message.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub service: Service,
    pub transfer: Transfer,
    /// Enabled lanes. For the sampler, bilinear samples, of which a lane may need several.
    pub lanes: u8,
    /// The data that moves, in dwords.
    pub dwords: u16,
    /// How many of [`Trace::lines`] are this message's.
    pub lines: u16,
}

#[derive(Debug, Default)]
pub(crate) struct Trace {
    /// For each branch, the instruction that came next.
    pub jumps: Vec<u32>,
    pub accesses: Vec<Access>,
    /// The distinct cache lines of each access in turn; for shared memory, its dwords.
    pub lines: Vec<u32>,
    /// Where the lines of the message being executed start.
    open: usize,
    /// Bit n is set if one of those is n modulo 64, which saves most searches.
    residues: u64,
}

impl Trace {
    pub fn clear(&mut self) {
        self.jumps.clear();
        self.accesses.clear();
        self.lines.clear();
        (self.open, self.residues) = (0, 0);
    }

    pub fn is_full(&self) -> bool {
        self.jumps.len() + 2 * self.accesses.len() + self.lines.len() > LIMIT
    }

    /// Adds a line to the current message, unless it has it already.
    #[inline(always)]
    pub fn touch(&mut self, line: u32) {
        let bit = 1 << (line % 64);
        let seen = &self.lines[self.open..];
        if self.residues & bit == 0 || (seen.last() != Some(&line) && !seen.contains(&line)) {
            self.residues |= bit;
            self.lines.push(line);
        }
    }

    /// Ends the current message.
    pub fn record(&mut self, service: Service, transfer: Transfer, lanes: u32, dwords: u32) {
        let lines = (self.lines.len() - self.open) as u16;
        self.accesses.push(Access { service, transfer, lanes: lanes as u8, dwords: dwords as u16, lines });
        (self.open, self.residues) = (self.lines.len(), 0);
    }
}
