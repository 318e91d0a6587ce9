//! Every rule, in words.

macro_rules! rules {
    ($($name:ident $text:literal)*) => {
        /// A hardware rule. It prints as what it demands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, thiserror::Error)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $text] #[error($text)] $name,)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

rules! {
    IllegalOpcode "the opcode `illegal` must not appear"
    MissingOpcode "the target must have the opcode, or that function of `math`"
    MissingType "the target must have the 64-bit type"
    ChannelOffset "the channel offset must be a multiple of the execution size, and the lanes within 32"
    FlagRange "the flag bits used must lie within one flag register"
    MissingCondition "`cmp` needs a condition; `csel` a condition and no predicate; `sel` either a predicate or a condition"
    BranchTarget "a branch must target an instruction: `while` an earlier one, other structured branches a later one"
    WidthExceedsSize "a region must be no wider than the execution size"
    VerticalStride "a region as wide as the execution size must have V = W x H, unless H is 0"
    ScalarRegion "execution size 1 requires `<0;1,0>`, and V = H = 0 requires W = 1"
    UnitWidth "a region of width 1 must have H = 0"
    RowCrossesGrf "a row of a region must not cross a GRF boundary"
    PerRowAddress "only an indirect first source can have an address per row"
    TwoGrfSpan "an operand must touch at most two GRFs, and one element per lane must fit in two"
    ArfBytes "architecture registers cannot be accessed as bytes"
    PastRegisterFile "an operand, payload or response must not run past the end of its register file"
    Misaligned "an operand must be aligned to its element size"
    NullSource "a source must not be `null`"
    ArfSource "only the first source can be an architecture register, but for accumulators where the target allows them"
    PlaneOperand "`pln` takes 8 or 16 lanes, no source modifiers, a plane aligned to 16 bytes, and coordinates aligned to a GRF"
    DestinationStride "a destination's stride must not be 0"
    NarrowDestination "a destination narrower than the execution type must be strided and aligned to that type"
    PackedBytes "only a plain `mov` of bytes can write packed bytes"
    Conversion "64-bit types do not convert directly to or from bytes and HF"
    OperandType "the opcode must be given the kind of type that it works on, integer or float"
    MixedSources "integer and float sources do not mix"
    MultiplyOrder "in a dword by word multiply the dword must come first"
    DwordMultiply "this target multiplies a dword by a word at most, unless the result has 64 bits"
    WordFactorModifier "in a dword by word multiply the word takes no modifier"
    ByteSource "only the first source can be bytes"
    ShiftedLanes "with a float or 64-bit result, a source must be scalar or have the destination's stride and offset in bytes"
    WideArf "with a float or 64-bit result, the only architecture registers are the accumulators and s0"
    FloatPerRow "floats and 64-bit integers cannot be read with an address per row"
    ShiftedPacking "bytes and words can be packed more tightly only to the place in the register that matches their source's"
    ScalarRegister "s0 is written only by a `mov` of 16 to 64 unconverted integer bits, and read only as a scalar by a `mov`"
    Immediate "only the last of one or two sources can be immediate: never a byte, and 64 bits only if alone"
    ThreeSourceImmediate "where three sources can include an immediate, it has 16 bits, is not the second, and suits the opcode"
    ThreeSourceDestination "the destination of a three-source instruction must exist and be aligned as the target demands"
    VectorImmediate "V and UV need a word-strided destination, VF a dword-strided one, aligned to 16 bytes"
    ThreeSourceOperand "three-source operands must be GRFs: scalar sources, or packed and aligned to 16 bytes; in Align1, any GRFs or accumulators"
    ScalarThreeSource "a scalar three-source result off a 16-byte boundary uses another lane's mask and flag bit, so it needs NoMask and no flag"
    SourceModifier "bit-field, rotate, carry, `dp4a` and integer divide operations take no source modifiers, and logic takes no `abs`"
    SaturatedFraction "`frc` cannot saturate"
    MathOperand "math needs GRF operands, a packed destination, and at most two GRFs of dword lanes, or one for HF"
    UnevenSplit "a destination of math, and on some targets any, must be split evenly between two GRFs, or the halves of one that is fed from two"
    IntegerDivide "integer divide takes at most 8 lanes"
    MultiplyHigh "`mach`, and anything else that keeps 32-bit integers in the accumulator, takes at most one GRF of them"
    MixedFloat "mixed F and HF takes at most 8 lanes if the destination is F or packed HF, except in a mov"
    HalfConversion "a conversion between an integer and HF needs a dword-strided, dword-aligned destination"
    HalvesOverlap "the first half of a two-GRF instruction must not overwrite what its second half reads"
    PowHazard "`pow` and `fdiv` must not be followed directly by an instruction that writes two GRFs"
    UnknownMessage "the descriptor must be that of a known message"
    MessageLength "the header bit and the lengths must be those that the message has, with a register for each part"
    SplitSendUnavailable "this device has no split sends"
    PayloadOverlap "the two payloads of a split send must not overlap"
    ResponseInLastGrf "a response that overlaps a payload must not include r127"
    EndOfThread "the last message must be sent from the device's end-of-thread registers, and have no response"
    UnreadFlag "a flag that was written must be read before the thread ends"
    UnclearedAccumulator "an accumulator that was written must be cleared before the thread ends"
    ElseAfterExit "the `else` of an `if` whose first arm lanes can leave must be `else.b`, and go to a `nop` before the `endif`"
    ControlSwitch "an instruction that names cr0 must have the option `Switch`"
    MultiplyHighModifier "`mach`, and `mul` into the accumulator, take no modifier on the second integer source"
    DenormalMode "a shader that needs denormals kept must start by saying so in cr0"
    PushedRanges "a stage must not have more ranges or registers of data pushed than the target allows"
    VertexHandles "a geometry shader's payload must not skip the handles of a vertex"
    BarePayload "a fragment shader's payload must hold a plane or pushed data"
}

impl Rule {
    /// Whether code that Mesa or IGC has shipped breaks it, so that it says nothing of whether a binary is damaged.
    pub fn is_broken_by_others(self) -> bool {
        matches!(self, Self::HalvesOverlap | Self::UnreadFlag | Self::ElseAfterExit | Self::UnclearedAccumulator)
    }
}

/// The rules that one instruction breaks, each once.
pub(super) struct Broken(pub Vec<Rule>);

impl Broken {
    pub fn when(&mut self, broken: bool, rule: Rule) {
        if broken && !self.0.contains(&rule) {
            self.0.push(rule);
        }
    }

    pub fn unless(&mut self, holds: bool, rule: Rule) {
        self.when(!holds, rule);
    }
}
