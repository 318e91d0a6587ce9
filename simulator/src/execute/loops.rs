//! An operation on all the lanes of an instruction, as a function that is chosen when it is decoded.
//!
//! Each operation has a function of its own, from memory to memory, which the compiler vectorises
//! well. As arms of one `match`, their results are taken apart lane by lane and put together again.

use genlab_semantics::Op;

use crate::Engine;

/// A dword for each of 16 lanes. A wider instruction runs as [halves](super::halves).
pub(super) type Lanes = [u32; 16];

type Function = fn(Op, &Lanes, &Lanes, &Lanes, &mut Lanes);

#[derive(Clone, Copy, Debug)]
pub(super) struct Loop {
    op: Op,
    function: Function,
}

/// The function for the first `$lanes` lanes. It is a closure, and so has the processor features of
/// the function in which this is expanded.
macro_rules! function {
    ($op:expr, $lanes:expr) => {
        function!($op, $lanes; IAdd IMul UMin UMax SMin SMax Not And Or Xor Shl Shr Sar FAdd FMul FMad FLerp FMin FMax
            Floor Ceil Trunc RoundEven Fract Rcp Sqrt Rsq FToS FToU SToF UToF IEq INe ULt UGe SLt SGe FEq FNe FLt FGe Select)
    };
    ($op:expr, $lanes:expr; $($name:ident)*) => {
        match $op {
            $(Op::$name => |_, a, b, c, results| each::<$lanes>(Op::$name, a, b, c, results),)*
            _ => |op, a, b, c, results| each::<$lanes>(op, a, b, c, results),
        }
    };
}

/// Like [`std::array::from_fn`], but sure to be inlined, and so compiled with its caller's processor features.
#[inline(always)]
pub(super) fn each_lane(value: impl Fn(usize) -> u32) -> Lanes {
    let mut values = Lanes::default();
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

#[inline(always)]
fn each<const N: usize>(op: Op, a: &Lanes, b: &Lanes, c: &Lanes, results: &mut Lanes) {
    for lane in 0..N {
        results[lane] = op.eval(a[lane], b[lane], c[lane]);
    }
}

/// Without FMA, each lane of a `mad` is a library call.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn with_avx2<const N: usize>(op: Op) -> Function {
    function!(op, N)
}

fn choose<const N: usize>(op: Op, engine: Engine) -> Function {
    match engine {
        // SAFETY: the processor has the features that the function is compiled for.
        #[cfg(target_arch = "x86_64")]
        engine if engine.uses_avx2() => unsafe { with_avx2::<N>(op) },
        _ => function!(op, N),
    }
}

impl Loop {
    /// It computes 1, 8 or 16 lanes: the fewest that cover `exec_size`.
    pub fn new(op: Op, exec_size: u8, engine: Engine) -> Self {
        let function = match exec_size {
            1 => choose::<1>(op, engine),
            2..=8 => choose::<8>(op, engine),
            _ => choose::<16>(op, engine),
        };
        Loop { op, function }
    }

    /// For a function that needs no operation.
    pub fn of_function(function: Function) -> Self {
        Loop { op: Op::Or, function }
    }

    #[inline(always)]
    pub fn run(&self, [a, b, c]: [&Lanes; 3], results: &mut Lanes) {
        (self.function)(self.op, a, b, c, results);
    }
}
