//! The names and definitions of the lane-wise operations.

use crate::crypto::Sigma;

/// How lanes are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// How the lanes of two operands are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signs {
    Signed,
    Unsigned,
    /// `a` is unsigned and `b` is signed.
    Mixed,
}

impl From<Sign> for Signs {
    fn from(sign: Sign) -> Signs {
        match sign {
            Sign::Signed => Signs::Signed,
            Sign::Unsigned => Signs::Unsigned,
        }
    }
}

/// Half of the `n` lanes of a vector, counted from the least significant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Element `i` is lane `i`.
    Low,
    /// Element `i` is lane `n/2 + i`.
    High,
    /// Element `i` is lane `2i`.
    Even,
    /// Element `i` is lane `2i + 1`.
    Odd,
}

/// What happens to the bits that a right shift drops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// Towards minus infinity.
    Floor,
    /// To nearest, with ties going up: half a unit is added first.
    HalfUp,
}

/// The direction and fill of a shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shift {
    Left,
    /// Logical: fills with zeros.
    Right,
    /// Rightwards, filling with the sign bit.
    Arithmetic,
}

/// Where a shift finds its count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Count {
    /// Each lane of `b`, modulo the width.
    Modulo,
    /// Each lane of `b`, unsigned; the width or more shifts everything out.
    Whole,
    /// The low 64 bits of `b`, for all lanes; the width or more shifts everything out.
    Scalar,
}

/// How a wide lane is fitted into a narrow one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Narrowing {
    /// Keeps the low half.
    Truncate,
    /// Saturates signed to signed.
    Signed,
    /// Saturates signed to unsigned.
    SignedToUnsigned,
    /// Saturates unsigned to unsigned.
    Unsigned,
}

/// How lanes of one vector are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Add,
    Min(Sign),
    Max(Sign),
}

/// What a table look-up does with an index beyond the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// Takes it modulo the table's length.
    Modulo,
    /// Gives zero.
    Zero,
    /// Gives zero if its top bit is set, and otherwise takes it modulo the length (PSHUFB).
    ZeroIfNegative,
}

/// A step of SHA-256, with its words where x86's instructions have them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sha256Step {
    /// From the top lane down, `a` is C, D, G, H, and `b` and the result are A, B, E, F. The low lanes of `c` are the
    /// message words plus their constants.
    TwoRounds,
    /// Each word of `a` plus σ0 of the next, where `b` follows `a`.
    StartSchedule,
    /// Each sum in `a` plus σ1 of the word two before it, where `b` precedes the result.
    FinishSchedule,
}

/// An operation on the vectors `a`, `b` and `c`, with lanes of `w` bits.
///
/// - Arithmetic is exact, then wraps to the result lane unless it is said to saturate.
/// - An accumulator, a selector or a vector of indices is always `c`.
/// - Where two widths are involved, the [`Lane`](crate::Lane) is **always the narrow one**, from `B` to `D`.
/// - Other operations take `B` to `Q`, unless they say otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    /// `a & b`.
    And,
    /// `a | b`.
    Or,
    /// `a ^ b`.
    Xor,
    /// `a & !b`.
    AndNot,
    /// `a | !b`.
    OrNot,
    /// `!(a | b)`.
    Nor,
    /// `!(a & b)`.
    Nand,
    /// `!(a ^ b)`.
    Xnor,
    /// `!a`.
    Not,
    /// Each bit from `b` where `c` has a one, otherwise from `a`.
    Select,
    /// `a ^ b ^ c`.
    Xor3,
    /// Each lane from `b` where the lane of `c` is negative, otherwise from `a`.
    Blend,

    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `-a`.
    Neg,
    /// `|a|`, signed.
    Abs,
    /// `|a| + |b|`, signed.
    AddAbs,
    /// `a + b + (c & 1)`.
    AddExtended,
    /// `a + !b + (c & 1)`.
    SubExtended,
    /// The carry out of `a + b`: 0 or 1.
    Carry,
    /// 1 if `a < b`, unsigned, otherwise 0.
    Borrow,
    /// 1 if `a >= b`, unsigned, otherwise 0: the carry out of `a + !b + 1`.
    NoBorrow,
    /// The carry out of `a + b + (c & 1)`.
    AddExtendedCarry,
    /// The carry out of `a + !b + (c & 1)`.
    SubExtendedCarry,
    /// `(a + b) / 2`.
    Average(Sign, Rounding),
    /// `(a - b) / 2`, rounded down.
    HalvingSub(Sign),
    /// `|a - b|`.
    AbsDiff(Sign),
    /// `c + |a - b|`.
    AbsDiffAdd(Sign),
    /// The lesser of `a` and `b`.
    Min(Sign),
    /// The greater of `a` and `b`.
    Max(Sign),

    /// `a + b`, saturated.
    AddSat(Sign),
    /// `a - b`, saturated.
    SubSat(Sign),
    /// `-a`, signed and saturated.
    NegSat,
    /// `|a|`, signed and saturated.
    AbsSat,
    /// `|a| + |b|`, signed and saturated.
    AddAbsSat,

    /// All ones if `a == b`, otherwise zero.
    Eq,
    /// All ones if `a != b`, otherwise zero.
    Ne,
    /// All ones if `a < b`, otherwise zero.
    Lt(Sign),
    /// All ones if `a <= b`, otherwise zero.
    Le(Sign),
    /// All ones if `a > b`, otherwise zero.
    Gt(Sign),
    /// All ones if `a >= b`, otherwise zero.
    Ge(Sign),
    /// All ones if `a & b != 0`, otherwise zero.
    TestBits,

    /// `a * b`.
    Mul,
    /// `c + a * b`.
    MulAdd,
    /// `c - a * b`.
    MulSub,
    /// `a * b >> w`. Not `Q`.
    MulHigh(Sign),
    /// `a * b >> (w - 1)`, signed and saturated: the Q-format product. Not `Q`.
    MulQ(Rounding),
    /// `(c << (w - 1)) + a * b >> (w - 1)`, signed and saturated once, at the end. Not `Q`.
    MulQAdd(Rounding),
    /// `(c << (w - 1)) - a * b >> (w - 1)`, signed and saturated once, at the end. Not `Q`.
    MulQSub(Rounding),
    /// `a / b`, rounded towards zero. A zero divisor gives all ones, and `MIN / -1` gives `MIN`.
    Div(Sign),
    /// `a % b`, with the sign of `a`. A zero divisor gives `a`, and `MIN % -1` gives 0.
    Rem(Sign),
    /// The low half of the carry-less product of `a` and `b`. Not `Q`.
    Clmul,

    /// `a`, shifted by a count from `b`.
    Shift(Shift, Count),
    /// `a >> (b % w)`, plus the last bit shifted out.
    ShiftRightRound(Sign),
    /// `a`, rotated left by `b % w`.
    RotateLeft,
    /// `a`, rotated right by `b % w`.
    RotateRight,
    /// `a & !(1 << b % w)`.
    BitClear,
    /// `a | 1 << b % w`.
    BitSet,
    /// `a ^ 1 << b % w`.
    BitFlip,
    /// How many zeros lead `a`; `w` for zero.
    LeadingZeros,
    /// How many zeros trail `a`; `w` for zero.
    TrailingZeros,
    /// How many ones lead `a`.
    LeadingOnes,
    /// How many bits after the sign bit of `a` equal it.
    LeadingSignBits,
    /// How many ones `a` has.
    Popcount,
    /// Each lane of `a` with its bytes reversed.
    ReverseBytes,
    /// Each lane of `a` with its bits reversed.
    ReverseBits,
    /// A function of SHA-2 on each lane of `a`. Only `W` and `D`.
    Sigma(Sigma),
    /// Only `W`.
    Sha256(Sha256Step),

    /// Wide lane `i` is element `i` of the part of `a`, extended.
    Extend(Sign, Part),
    /// Wide `a + b`, from the same part of both.
    WideAdd(Signs, Part),
    /// Wide `a - b`, from the same part of both.
    WideSub(Sign, Part),
    /// Wide `|a - b|`, from the same part of both.
    WideAbsDiff(Sign, Part),
    /// Wide `a * b`, from the same part of both.
    WideMul(Signs, Part),
    /// `c + a * b`, with `c` wide, from the same part of `a` and `b`.
    WideMulAdd(Signs, Part),
    /// `c - a * b`, with `c` wide, from the same part of `a` and `b`.
    WideMulSub(Sign, Part),
    /// The wide carry-less product, from the same part of `a` and `b`.
    WideClmul(Part),
    /// Wide lane `i` is `a[2i + 1] + b[2i]`. With `b = a`, this is the widening pairwise sum.
    HorizontalAdd(Sign),
    /// Wide lane `i` is `a[2i + 1] - b[2i]`.
    HorizontalSub(Sign),
    /// Wide lane `i` is `a[2i] * b[2i] + a[2i + 1] * b[2i + 1]`.
    Dot(Sign),
    /// Wide `c` plus [`Dot`](LaneOp::Dot).
    DotAdd(Sign),
    /// Wide `c` minus [`Dot`](LaneOp::Dot).
    DotSub(Sign),
    /// Wide `c` xor the carry-less products of both the even and the odd lanes (VPMSUM with a zero `c`, VGFMA).
    ClmulSum,
    /// The wide lanes of `a`, narrowed, in the low half; those of `b` in the high half.
    Pack(Narrowing),

    /// Adjacent lanes of `a`, combined, in the low half; those of `b` in the high half. Not `Q`.
    Pairwise(Fold),
    /// All lanes of `a`, combined, in lane 0; the rest is zero. Not `Q`.
    Reduce(Fold),
    /// The sum of all lanes of `a` in wide lane 0; the rest is zero.
    WideSum(Sign),

    /// Lanes `2i` and `2i + 1` are element `i` of the part of `a` and of `b`. `Even` and `Odd` transpose. Not `Q`.
    Interleave(Part),
    /// The part of `a` in the low half, and the part of `b` in the high half. `Even` and `Odd` unzip. Not `Q`.
    Pick(Part),
    /// The lanes of `a` in reverse order. Not `Q`.
    ReverseLanes,
    /// Every lane is the lane of `a` that the low 64 bits of `b` name, modulo the number of lanes. Not `Q`.
    Broadcast,
    /// Lane `i` is `a[c[i]]`. Not `Q`.
    Lookup(Bound),
    /// Lane `i` is entry `c[i]` of the table that has the lanes of `a`, then those of `b`. Not `Q`.
    Lookup2(Bound),
    /// The low half of `a:b` (`a` high), shifted right by as many bytes as the low 64 bits of `c` say. Only `B`.
    FunnelRight,
    /// The high half of `a:b` (`a` high), shifted left by as many bytes as the low 64 bits of `c` say. Only `B`.
    FunnelLeft,
}
