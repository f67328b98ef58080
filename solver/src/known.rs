//! Published counts. They check a result and never supply one.

use crate::Problem;

/// The OEIS sequence that has the totals of such boards, by N.
pub(crate) fn totals(problem: &Problem) -> Option<(&'static str, &'static [u128])> {
    if problem.is_empty_board() {
        Some(("A000170", &TOTALS))
    } else {
        problem.lacks_main_diagonals().then_some(("A225740", &OFF_MAIN_DIAGONALS))
    }
}

/// OEIS A000170: all solutions, for N = 0 to 27.
pub(crate) const TOTALS: [u128; 28] = [
    1,
    1,
    0,
    0,
    2,
    10,
    4,
    40,
    92,
    352,
    724,
    2_680,
    14_200,
    73_712,
    365_596,
    2_279_184,
    14_772_512,
    95_815_104,
    666_090_624,
    4_968_057_848,
    39_029_188_884,
    314_666_222_712,
    2_691_008_701_644,
    24_233_937_684_440,
    227_514_171_973_736,
    2_207_893_435_808_352,
    22_317_699_616_364_044,
    234_907_967_154_122_528,
];

/// OEIS A002562: distinct solutions, for N = 1 to 27, after a 1 for the board without squares.
pub(crate) const DISTINCT: [u128; 28] = [
    1,
    1,
    0,
    0,
    1,
    2,
    1,
    6,
    12,
    46,
    92,
    341,
    1_787,
    9_233,
    45_752,
    285_053,
    1_846_955,
    11_977_939,
    83_263_591,
    621_012_754,
    4_878_666_808,
    39_333_324_973,
    336_376_244_042,
    3_029_242_658_210,
    28_439_272_956_934,
    275_986_683_743_434,
    2_789_712_466_510_289,
    29_363_495_934_315_694,
];

/// OEIS A032522: solutions that a half turn leaves unchanged, for N = 1 to 32, after a 1 for the board without squares.
pub(crate) const HALF_TURN: [u128; 33] = [
    1,
    1,
    0,
    0,
    2,
    2,
    4,
    8,
    4,
    16,
    12,
    48,
    80,
    136,
    420,
    1_240,
    3_000,
    8_152,
    18_104,
    44_184,
    144_620,
    375_664,
    1_250_692,
    3_581_240,
    11_675_080,
    34_132_592,
    115_718_268,
    320_403_024,
    1_250_901_440,
    3_600_075_088,
    14_589_438_024,
    43_266_334_696,
    181_254_386_312,
];

/// OEIS A033148: the same for a quarter turn.
pub(crate) const QUARTER_TURN: [u128; 33] = [
    1, 1, 0, 0, 2, 2, 0, 0, 0, 0, 0, 0, 8, 8, 0, 0, 64, 128, 0, 0, 480, 704, 0, 0, 3_328, 3_264, 0, 0, 32_896, 43_776,
    0, 0, 406_784,
];

/// OEIS A225740: solutions with no queen on a main diagonal, for N = 1 to 23, after a 1 for the board without squares.
const OFF_MAIN_DIAGONALS: [u128; 24] = [
    1,
    0,
    0,
    0,
    2,
    0,
    4,
    0,
    12,
    8,
    12,
    64,
    760,
    2_080,
    11_524,
    77_672,
    454_376,
    2_972_720,
    19_274_208,
    160_500_016,
    1_150_812_148,
    9_797_154_696,
    79_646_705_916,
    771_589_104_392,
];

/// Totals that the OEIS does not list. peterallenwebb/pnqueens claims both, SergeyChere/colorsplit-nqueens the first.
pub(crate) const CLAIMS: [(u32, u128); 2] = [(28, 2_564_269_152_506_723_832), (29, 28_898_919_943_828_158_328)];
