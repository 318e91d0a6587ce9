//! The opcode table, which the encoder, decoder, printer, legality rules and cost models all read.
//!
//! Each function of `math` is an opcode of its own here, because arity and cost depend on it.

/// Which fields an instruction has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// A destination and one source.
    Unary,
    /// A destination and two sources.
    Binary,
    /// A destination and three sources.
    Ternary,
    /// A message with one payload.
    Send,
    /// A message with two payloads.
    SplitSend,
    /// A branch with a JIP only.
    Jump,
    /// A branch with a JIP and a UIP.
    Fork,
    /// `call`: a JIP, and a destination for the return address.
    Call,
    /// One source and no destination: `wait`, `sync` and `ret`.
    SourceOnly,
    /// No operands.
    Bare,
}

/// Which operand types an opcode takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Domain {
    Any,
    Integer,
    Float,
}

struct Row {
    opcode: Opcode,
    mnemonic: &'static str,
    code: u8,
    function: u8,
    form: Form,
    domain: Domain,
}

macro_rules! opcodes {
    ($($name:ident $mnemonic:literal $code:literal $function:literal $form:ident $domain:ident;)*) => {
        /// An operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Opcode {
            $(#[doc = concat!("`", $mnemonic, "`")] $name,)*
        }

        const TABLE: &[Row] = &[$(Row {
            opcode: Opcode::$name,
            mnemonic: $mnemonic,
            code: $code,
            function: $function,
            form: Form::$form,
            domain: Domain::$domain,
        },)*];

        impl Opcode {
            pub(crate) fn from_code(code: u8, function: u8) -> Option<Self> {
                match (code, if code == MATH || code == SYNC { function } else { 0 }) {
                    $(($code, $function) => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

const MATH: u8 = 56;
const SYNC: u8 = 129;

// Codes are those of Gen8 to Gen11. What came later has 128 plus its code on Xe.
opcodes! {
    Illegal "illegal" 0 0 Bare Any;
    Mov "mov" 1 0 Unary Any;
    Sel "sel" 2 0 Binary Any;
    Movi "movi" 3 0 Unary Any;
    Not "not" 4 0 Unary Integer;
    And "and" 5 0 Binary Integer;
    Or "or" 6 0 Binary Integer;
    Xor "xor" 7 0 Binary Integer;
    Shr "shr" 8 0 Binary Integer;
    Shl "shl" 9 0 Binary Integer;
    Smov "smov" 10 0 Binary Any;
    Asr "asr" 12 0 Binary Integer;
    Ror "ror" 14 0 Binary Integer;
    Rol "rol" 15 0 Binary Integer;
    Cmp "cmp" 16 0 Binary Any;
    Cmpn "cmpn" 17 0 Binary Any;
    Csel "csel" 18 0 Ternary Float;
    Bfrev "bfrev" 23 0 Unary Integer;
    Bfe "bfe" 24 0 Ternary Integer;
    Bfi1 "bfi1" 25 0 Binary Integer;
    Bfi2 "bfi2" 26 0 Ternary Integer;
    Jmpi "jmpi" 32 0 Jump Any;
    If "if" 34 0 Fork Any;
    Else "else" 36 0 Fork Any;
    Endif "endif" 37 0 Jump Any;
    While "while" 39 0 Jump Any;
    Break "break" 40 0 Fork Any;
    Cont "cont" 41 0 Fork Any;
    Halt "halt" 42 0 Fork Any;
    Call "call" 44 0 Call Any;
    Ret "ret" 45 0 SourceOnly Any;
    Goto "goto" 46 0 Fork Any;
    Join "join" 47 0 Jump Any;
    Wait "wait" 48 0 SourceOnly Any;
    Send "send" 49 0 Send Any;
    Sendc "sendc" 50 0 Send Any;
    Sends "sends" 51 0 SplitSend Any;
    Sendsc "sendsc" 52 0 SplitSend Any;
    MathInv "math.inv" 56 1 Unary Float;
    MathLog "math.log" 56 2 Unary Float;
    MathExp "math.exp" 56 3 Unary Float;
    MathSqrt "math.sqt" 56 4 Unary Float;
    MathRsq "math.rsqt" 56 5 Unary Float;
    MathSin "math.sin" 56 6 Unary Float;
    MathCos "math.cos" 56 7 Unary Float;
    MathFdiv "math.fdiv" 56 9 Binary Float;
    MathPow "math.pow" 56 10 Binary Float;
    MathDivMod "math.idiv" 56 11 Binary Integer;
    MathQuotient "math.iqot" 56 12 Binary Integer;
    MathRemainder "math.irem" 56 13 Binary Integer;
    MathInvm "math.invm" 56 14 Binary Float;
    MathRsqrtm "math.rsqtm" 56 15 Unary Float;
    Add "add" 64 0 Binary Any;
    Mul "mul" 65 0 Binary Any;
    Avg "avg" 66 0 Binary Integer;
    Frc "frc" 67 0 Unary Float;
    Rndu "rndu" 68 0 Unary Float;
    Rndd "rndd" 69 0 Unary Float;
    Rnde "rnde" 70 0 Unary Float;
    Rndz "rndz" 71 0 Unary Float;
    Mac "mac" 72 0 Binary Any;
    Mach "mach" 73 0 Binary Integer;
    Lzd "lzd" 74 0 Unary Integer;
    Fbh "fbh" 75 0 Unary Integer;
    Fbl "fbl" 76 0 Unary Integer;
    Cbit "cbit" 77 0 Unary Integer;
    Addc "addc" 78 0 Binary Integer;
    Subb "subb" 79 0 Binary Integer;
    Dp4 "dp4" 84 0 Binary Float;
    Dph "dph" 85 0 Binary Float;
    Dp3 "dp3" 86 0 Binary Float;
    Dp2 "dp2" 87 0 Binary Float;
    Line "line" 89 0 Binary Float;
    Pln "pln" 90 0 Binary Float;
    Mad "mad" 91 0 Ternary Float;
    Lrp "lrp" 92 0 Ternary Float;
    Madm "madm" 93 0 Ternary Float;
    Nop "nop" 126 0 Bare Any;
    SyncNop "sync.nop" 129 0 SourceOnly Any;
    SyncAllRd "sync.allrd" 129 2 SourceOnly Any;
    SyncAllWr "sync.allwr" 129 3 SourceOnly Any;
    SyncFence "sync.fence" 129 13 SourceOnly Any;
    SyncBar "sync.bar" 129 14 SourceOnly Any;
    Add3 "add3" 210 0 Ternary Integer;
    Macl "macl" 211 0 Binary Integer;
    Dp4a "dp4a" 216 0 Ternary Integer;
    Bfn "bfn" 235 0 Ternary Integer;
}

impl Opcode {
    /// Every opcode, in the order of their codes.
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.opcode)
    }

    fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }

    /// The name that `iga64` gives it.
    pub fn mnemonic(self) -> &'static str {
        self.row().mnemonic
    }

    pub fn form(self) -> Form {
        self.row().form
    }

    pub(crate) fn code(self) -> u8 {
        self.row().code
    }

    /// Which function of `math` or `sync` it is.
    pub(crate) fn function(self) -> u8 {
        self.row().function
    }

    pub(crate) fn domain(self) -> Domain {
        self.row().domain
    }

    /// How many of an instruction's sources count.
    pub fn source_count(self) -> usize {
        match self.form() {
            Form::Jump | Form::Fork | Form::Call | Form::Bare => 0,
            Form::Unary | Form::Send | Form::SourceOnly => 1,
            Form::Binary | Form::SplitSend => 2,
            Form::Ternary => 3,
        }
    }

    /// Whether it computes a destination from sources, lane by lane.
    pub fn is_arithmetic(self) -> bool {
        matches!(self.form(), Form::Unary | Form::Binary | Form::Ternary)
    }

    pub fn is_math(self) -> bool {
        self.code() == MATH
    }

    pub fn is_sync(self) -> bool {
        self.code() == SYNC
    }

    /// Whether it holds the thread until its workgroup has reached a barrier.
    pub fn awaits_barrier(self) -> bool {
        matches!(self, Self::Wait | Self::SyncBar)
    }

    pub fn is_integer_divide(self) -> bool {
        self.is_math() && self.domain() == Domain::Integer
    }

    pub fn is_send(self) -> bool {
        matches!(self.form(), Form::Send | Form::SplitSend)
    }

    /// The same kind of send with two payloads if `split`, or with one. Other opcodes stay as they are.
    pub(crate) fn with_payloads(self, split: bool) -> Self {
        match (self, split) {
            (Self::Send | Self::Sends, false) => Self::Send,
            (Self::Send | Self::Sends, true) => Self::Sends,
            (Self::Sendc | Self::Sendsc, false) => Self::Sendc,
            (Self::Sendc | Self::Sendsc, true) => Self::Sendsc,
            _ => self,
        }
    }

    /// Whether it has a JIP.
    pub fn is_branch(self) -> bool {
        matches!(self.form(), Form::Jump | Form::Fork | Form::Call)
    }

    /// Whether negating a source inverts its bits.
    pub fn is_logic(self) -> bool {
        matches!(self, Self::Not | Self::And | Self::Or | Self::Xor)
    }

    /// Whether it is a step of the IEEE divide and square root macros.
    pub fn is_macro(self) -> bool {
        matches!(self, Self::Madm | Self::MathInvm | Self::MathRsqrtm)
    }
}
