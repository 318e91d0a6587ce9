//! Seeded random programs. Candidates are drawn broadly, and the legality rules choose among them.

use genlab_isa::legality::{self, Rule};
use genlab_isa::{
    Arf, Condition, Descriptor, Destination, Device, Distance, DistancePipe, Flag, Form, GEN9, Instruction, Opcode,
    Options, Place, PredicateMode, Region, Source, Swsb, Token, TokenMode, Type, encode,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Generator(pub ChaCha8Rng, pub Device);

impl Generator {
    pub fn new(seed: u64, device: &Device) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed), device.clone())
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())]
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.0.random_ratio(1, times)
    }

    /// The opcodes that it draws: the IEEE macros and calls come only from IGC's binaries.
    pub fn opcodes(&self) -> Vec<Opcode> {
        let left_out = [Opcode::Illegal, Opcode::Call, Opcode::Ret, Opcode::Movi, Opcode::Smov, Opcode::SyncFence];
        let exists = |opcode| {
            let bare = [Instruction::new(opcode, 8)];
            self.1.target.has_opcode(opcode)
                && legality::violations(&bare, &self.1).all(|it| it.rule != Rule::MissingOpcode)
        };
        Opcode::all().filter(|&opcode| exists(opcode) && !opcode.is_macro() && !left_out.contains(&opcode)).collect()
    }

    /// Whether a rule is one that programs may break. Messages are Gen9's on every target: they are only bits here.
    pub fn ignores(&self, rule: Rule) -> bool {
        *self.1.target != GEN9 && matches!(rule, Rule::UnknownMessage | Rule::MessageLength)
    }

    /// On Gen9, what is drawn and legal can be encoded. Elsewhere the format itself rules out some of it.
    fn is_fit(&self, candidate: Instruction) -> bool {
        let (target, code) = (self.1.target, [Instruction { jip: 0, uip: 0, ..candidate }]);
        legality::violations(&code, &self.1).all(|it| it.rule == Rule::BranchTarget || self.ignores(it.rule))
            && (*target == GEN9 || encode(&code, target).is_ok())
    }

    /// A legal program of `length` instructions.
    pub fn program(&mut self, length: u32) -> Vec<Instruction> {
        let (device, opcodes) = (self.1.clone(), self.opcodes());
        let mut program = vec![Instruction::nop()];
        for index in 1..length - 1 {
            let opcode = self.pick(&opcodes);
            let previous = program[program.len() - 1];
            program.push(loop {
                let candidate = self.instruction(opcode, index, length);
                if self.is_fit(candidate) {
                    break if legality::needs_nop_between(&previous, &candidate, device.target) {
                        Instruction::nop()
                    } else {
                        candidate
                    };
                }
            });
        }
        program.push(Instruction::nop());
        // Random targets can pair an `if` with any `else`, and any flag can reach an end of the thread, whose
        // registers depend on the highest in the program.
        let spans_program = |rule| {
            matches!(rule, Rule::ElseAfterExit | Rule::UnreadFlag | Rule::UnclearedAccumulator | Rule::EndOfThread)
        };
        loop {
            let found: Vec<_> = legality::violations(&program, &device).filter(|it| spans_program(it.rule)).collect();
            if found.is_empty() {
                break;
            }
            found.iter().for_each(|violation| program[violation.index] = Instruction::nop());
        }
        program
    }

    fn instruction(&mut self, opcode: Opcode, index: u32, length: u32) -> Instruction {
        let size = self.pick(&[1, 2, 4, 8, 8, 8, 16, 16, 16, 32]);
        let mut it = match opcode {
            Opcode::Nop => return Instruction::nop(),
            Opcode::Wait => return Instruction::wait(),
            _ if opcode.is_sync() => {
                let takes_mask = matches!(opcode, Opcode::SyncAllRd | Opcode::SyncAllWr) && self.one_in(2);
                let mask = if takes_mask { Source::ud(self.0.random_range(1..1 << 16)) } else { Source::NULL };
                return Instruction { swsb: self.annotation(opcode), ..Instruction::new(opcode, 1).sources(&[mask]) };
            }
            Opcode::Jmpi => Instruction::branch(opcode, 1, self.0.random_range(0..length), 0),
            Opcode::While => Instruction::branch(opcode, size, self.0.random_range(0..index), 0),
            _ if opcode.is_branch() => {
                let mut later = || self.0.random_range(index + 1..length);
                Instruction::branch(opcode, size, later(), later())
            }
            _ if opcode.is_send() => self.send(opcode),
            _ => self.arithmetic(opcode, size),
        };
        if opcode != Opcode::Jmpi {
            it.no_mask = self.one_in(4);
            it.channel_offset = if self.one_in(3) { 4 * self.0.random_range(0..8) } else { 0 };
        }
        if self.one_in(4) && !matches!(opcode, Opcode::Else | Opcode::Endif) {
            use PredicateMode::*;
            let mode = match opcode.form() {
                Form::Ternary if !self.1.target.features.align1_ternary => {
                    self.pick(&[PerLane, PerLane, Any(4), All(4)])
                }
                _ => self.pick(&[PerLane, PerLane, AnyVertical, AllVertical, Any(2), All(4), Any(8), All(16), Any(32)]),
            };
            it = it.predicated_by(Flag(self.0.random_range(0..self.1.target.flags)), mode, self.one_in(2));
        }
        Instruction { swsb: self.annotation(opcode), ..it }
    }

    fn annotation(&mut self, opcode: Opcode) -> Swsb {
        use DistancePipe::*;
        let Some(scoreboard) = self.1.target.scoreboard else { return Swsb::default() };
        let takes = opcode.is_send() || (opcode.is_math() && !scoreboard.pipes.contains(&Math));
        loop {
            let pipe = self.pick(&[Implied, All, Float, Integer, Long, Math, Scalar]);
            let mode = if takes { TokenMode::Take } else { self.pick(&[TokenMode::Source, TokenMode::Destination]) };
            let distance = self.one_in(2).then(|| Distance { pipe, back: self.0.random_range(1..8) });
            let swsb = Swsb { distance, token: self.one_in(2).then(|| Token { id: self.0.random_range(0..32), mode }) };
            if self.1.target.can_annotate(opcode, swsb) {
                return swsb;
            }
        }
    }

    fn send(&mut self, opcode: Opcode) -> Instruction {
        let mut envelope = self.pick(&crate::messages::examples()).0;
        let split = opcode.form() == Form::SplitSend;
        let total = envelope.payload_length + envelope.second_length;
        envelope.payload_length = if split { self.0.random_range(1..=total) } else { total };
        envelope.second_length = total - envelope.payload_length;
        let mut run = |length: u8| (length > 0).then(|| self.0.random_range(0..128));
        let (response, payload, second) = (run(envelope.response_length), run(1).unwrap(), run(envelope.second_length));
        let it = Instruction { opcode, ..GEN9.send(self.pick(&[1, 8, 16]), envelope, response, payload, second) };
        let mut it = if self.one_in(5) { it.descriptor_in_a0() } else { it };
        if let (Some(send), Some(_)) = (&mut it.send, self.1.target.scoreboard) {
            send.extended = Descriptor::Immediate(self.0.random::<u32>() << 12);
            if self.one_in(4) {
                (send.extended, send.ex_bso) = (Descriptor::Address(self.0.random_range(0..8)), self.one_in(2));
                send.second_length *= u8::from(send.ex_bso);
            }
            // One opcode serves both, so only a second payload makes it a split send.
            if split && second.is_none() {
                return self.send(opcode);
            }
        }
        it
    }

    /// The destination's and sources' type, among those for which `iga64 -Wtypes` has no complaint.
    fn types(&mut self, opcode: Opcode) -> (Type, Type) {
        use {Opcode::*, Type::*};
        let same = |ty| (ty, ty);
        match opcode {
            Mov => {
                let all = [UD, D, UW, W, UB, B, F, F, HF, DF, UQ, Q];
                (self.pick(&all), self.pick(&all))
            }
            Sel | Cmp | Add => same(self.pick(&[UD, D, UW, W, F, F, HF, DF, Q])),
            Mul => same(self.pick(&[UD, D, W, F, HF, DF])),
            Not | And | Or | Xor | Shl | Asr | Avg => (self.pick(&[UD, D, UW, W]), self.pick(&[UD, D, UW, W, UB, B])),
            Mad => same(self.pick(&[F, F, HF, DF, W])),
            Add3 | Macl | Dp4a => same(self.pick(&[UD, D])),
            Rol | Ror | Bfn => same(self.pick(&[UD, UW])),
            Bfe | Bfi1 | Bfi2 | Mach | MathDivMod | MathQuotient | MathRemainder => same(self.pick(&[UD, D])),
            Shr | Bfrev | Lzd | Fbh | Fbl | Cbit | Addc | Subb => same(UD),
            _ => same(F),
        }
    }

    fn place(&mut self, ty: Type, ternary: bool) -> Place {
        let element =
            if self.one_in(2) { 0 } else { self.0.random_range(0..(self.1.target.grf_bytes / ty.bytes()) as u8) };
        let byte = element * ty.bytes() as u8;
        match self.0.random_range(0..if ternary && !self.1.target.features.align1_ternary { 1 } else { 24 }) {
            1 => Place::Indirect { index: self.0.random_range(0..16), offset: self.0.random_range(-512..512) },
            2 => Place::Arf { reg: self.pick(&[Arf::Address, Arf::Accumulator(0), Arf::Accumulator(1)]), byte: 0 },
            _ => Place::Grf { reg: self.0.random_range(0..self.1.grf_count) as u8, byte },
        }
    }

    fn source(&mut self, opcode: Opcode, ty: Type) -> Source {
        let ternary = opcode.form() == Form::Ternary;
        if (!ternary || self.1.target.features.align1_ternary) && self.one_in(5) {
            let bits = if self.one_in(2) { self.0.random() } else { self.0.random_range(-5000..5000i64) as u64 };
            return Source::immediate(ty, bits);
        }
        let region = match self.0.random_range(0..if ternary { 3 } else { 5 }) {
            0 => Region::SCALAR,
            1 | 2 => Region::strided(ty, 1),
            3 => Region::strided(ty, self.pick(&[2, 4])),
            _ => {
                Region::new(self.pick(&[0, 1, 2, 4, 8, 16, 32]), self.pick(&[1, 2, 4, 8, 16]), self.pick(&[0, 1, 2, 4]))
            }
        };
        Source { negate: self.one_in(5), abs: self.one_in(8), ..Source::new(self.place(ty, ternary), ty, region) }
    }

    fn arithmetic(&mut self, opcode: Opcode, size: u8) -> Instruction {
        use {Condition::*, Opcode::*};
        let ((dst_type, ty), ternary) = (self.types(opcode), opcode.form() == Form::Ternary);
        let stride = if ternary { 1 } else { self.pick(&[1, 1, 1, 2, 4]) };
        let dst = Destination::new(self.place(dst_type, ternary), dst_type, stride);
        let sources: Vec<_> = (0..opcode.source_count()).map(|_| self.source(opcode, ty)).collect();
        let mut it = Instruction::alu(opcode, size, dst, &sources);
        if ternary && self.1.target.features.align1_ternary {
            // These are stored as they are, whatever the execution size.
            let stored = [(0, 1, 0), (8, 8, 1), (4, 4, 1), (8, 4, 2), (8, 2, 4)];
            for source in it.src[..2].iter_mut().filter(|source| !source.is_immediate()) {
                let (vertical, width, horizontal) = self.pick(&stored);
                source.region = Region::new(vertical, width, horizontal);
            }
        }
        if opcode == Bfn {
            it.truth_table = self.0.random();
        }
        if matches!(opcode, Bfn | Cmp | Cmpn | Csel | Sel | Add | Mov | Mad | And) && self.one_in(2) {
            it = it.condition(
                self.pick(&[Eq, Ne, Gt, Ge, Lt, Le, Overflow, Unordered]),
                Flag(self.0.random_range(0..self.1.target.flags)),
            );
        }
        it.saturate = matches!(opcode, Mov | Add | Mul | Mad | Lrp | MathSqrt) && self.one_in(4);
        it.acc_write = matches!(opcode, Mach | Mac | Add) && self.one_in(4);
        if self.one_in(8) && !opcode.is_math() {
            let mut coin = || self.one_in(2);
            it.options = Options { no_dd_clear: coin(), no_dd_check: coin(), switch: coin(), ..it.options };
        }
        it
    }
}
