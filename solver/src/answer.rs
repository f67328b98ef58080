//! From subtotals to a checked answer.

use crate::{Problem, known};

/// Which sum a unit adds to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Part {
    /// All solutions.
    Total,
    /// Solutions that a half turn leaves unchanged.
    HalfTurn,
    /// Solutions that a quarter turn leaves unchanged.
    QuarterTurn,
}

/// The running sums of a plan. Only a plan for distinct solutions uses the last two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sums {
    /// The subtotals of [`Part::Total`].
    pub total: u128,
    /// The subtotals of [`Part::HalfTurn`].
    pub half_turn: u128,
    /// The subtotals of [`Part::QuarterTurn`].
    pub quarter_turn: u128,
}

/// A sum left the range of `u128`, which true subtotals cannot cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the sum of the subtotals is out of range")]
pub struct SumOverflow;

impl Sums {
    /// Adds a unit's subtotal.
    pub fn add(&mut self, part: Part, subtotal: u128) -> Result<(), SumOverflow> {
        let sum = match part {
            Part::Total => &mut self.total,
            Part::HalfTurn => &mut self.half_turn,
            Part::QuarterTurn => &mut self.quarter_turn,
        };
        *sum = sum.checked_add(subtotal).ok_or(SumOverflow)?;
        Ok(())
    }
}

/// The result of a finished plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answer {
    /// What the problem asked for: the total, or the number of distinct solutions.
    pub solutions: u128,
    /// The sums that it comes from.
    pub sums: Sums,
    /// How it compares with published counts.
    pub check: Check,
}

/// How a total compares with published counts. Contradicting the OEIS, even modulo 8, is an [`AnswerError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// It equals the value in the OEIS.
    MatchesOeis,
    /// It equals a published claim that the OEIS does not list.
    MatchesClaim,
    /// It differs from such a claim. One of the two is wrong.
    DiffersFromClaim {
        /// The claimed total.
        claimed: u128,
    },
    /// There is nothing to compare it with.
    Unknown,
}

/// The sums cannot be right.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum AnswerError {
    #[error("counted {counted} for N = {n}, but OEIS {sequence} has {expected}")]
    ContradictsOeis { n: u32, sequence: &'static str, counted: u128, expected: u128 },
    #[error(
        "{} solutions, {} of them with half-turn and {} with quarter-turn symmetry, do not form whole classes",
        sums.total, sums.half_turn, sums.quarter_turn
    )]
    NotWholeClasses { sums: Sums },
    #[error(
        "counted {counted} for N = {n}, which is {} modulo 8, but the true total is {} modulo 8, \
         like the {half_turn} half-turn-symmetric solutions of OEIS A032522",
        counted % 8, half_turn % 8
    )]
    FailsCongruence { n: u32, counted: u128, half_turn: u128 },
}

/// For the other crates of the workspace.
#[doc(hidden)]
impl Answer {
    /// Whether OEIS has the problem's total, against which any count of it is then checked.
    pub fn is_in_oeis(problem: &Problem) -> bool {
        known::totals(problem).is_some_and(|(_, totals)| (problem.n() as usize) < totals.len())
    }

    /// As [`Plan::answer`](crate::Plan::answer), for a coordinator that does not hold the plan.
    pub fn new(problem: &Problem, sums: Sums) -> Result<Self, AnswerError> {
        let n = problem.n();
        let is_in_oeis = |sequence, values: &[u128], counted| match values.get(n as usize) {
            Some(&expected) if expected != counted => {
                Err(AnswerError::ContradictsOeis { n, sequence, counted, expected })
            }
            listed => Ok(listed.is_some()),
        };
        let is_listed = known::totals(problem).map(|(sequence, totals)| is_in_oeis(sequence, totals, sums.total));
        let check = match known::CLAIMS.iter().find(|claim| claim.0 == n && problem.is_empty_board()) {
            Some(&(_, claimed)) if claimed == sums.total => Check::MatchesClaim,
            Some(&(_, claimed)) => Check::DiffersFromClaim { claimed },
            None if is_listed.transpose()? == Some(true) => Check::MatchesOeis,
            None => Check::Unknown,
        };
        // No reflection fixes a solution, so all but those with half-turn symmetry come in classes of eight.
        let half_turn = known::HALF_TURN[n as usize];
        if problem.is_empty_board() && sums.total % 8 != half_turn % 8 {
            return Err(AnswerError::FailsCongruence { n, counted: sums.total, half_turn });
        }
        if !problem.is_distinct() {
            return Ok(Self { solutions: sums.total, sums, check });
        }
        let solutions = classes(n, sums).ok_or(AnswerError::NotWholeClasses { sums })?;
        if problem.is_empty_board() {
            is_in_oeis("A002562", &known::DISTINCT, solutions)?;
            is_in_oeis("A032522", &known::HALF_TURN, sums.half_turn)?;
            is_in_oeis("A033148", &known::QUARTER_TURN, sums.quarter_turn)?;
        }
        Ok(Self { solutions, sums, check })
    }
}

/// Burnside's lemma: the mean, over the eight symmetries, of the solutions that each leaves unchanged.
fn classes(n: u32, sums: Sums) -> Option<u128> {
    // A queen attacks its own mirror image, and so do two queens on the axis. Only N = 0 and 1 escape that.
    let mirrored = if n <= 1 { sums.total } else { 0 };
    let unchanged = [(1, sums.total), (1, sums.half_turn), (2, sums.quarter_turn), (4, mirrored)]
        .into_iter()
        .try_fold(0u128, |sum, (symmetries, count)| sum.checked_add(count.checked_mul(symmetries)?))?;
    (unchanged % 8 == 0).then_some(unchanged / 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(problem: &Problem, total: u128) -> Result<Answer, AnswerError> {
        Answer::new(problem, Sums { total, ..Sums::default() })
    }

    #[test]
    fn every_published_total_meets_the_congruence() {
        for (n, total) in (0..).zip(known::TOTALS).chain(known::CLAIMS) {
            assert_eq!(answer(&Problem::new(n).unwrap(), total).map(|answer| answer.solutions), Ok(total));
        }
    }

    #[test]
    fn the_congruence_catches_every_error_but_a_multiple_of_eight() {
        for n in 28..=32 {
            let empty = Problem::new(n).unwrap();
            for total in (1 << 70..).take(24) {
                let fails = matches!(answer(&empty, total), Err(AnswerError::FailsCongruence { .. }));
                assert_eq!(fails, total % 8 != 0, "{total} for N={n}");
            }
            assert!(answer(&empty.with_white_rows(5).unwrap(), 3).is_ok());
        }
    }

    #[test]
    fn a_distinct_count_must_find_the_published_symmetric_solutions() {
        let distinct = Problem::new(28).unwrap().with_distinct().unwrap();
        let with =
            |half_turn| Answer::new(&distinct, Sums { total: known::CLAIMS[0].1, half_turn, quarter_turn: 32_896 });
        assert!(with(1_250_901_440).is_ok());
        assert!(matches!(with(1_250_901_448), Err(AnswerError::ContradictsOeis { sequence: "A032522", .. })));
        // Four more still form whole classes, and add one to the answer.
        let sums = Sums { total: known::CLAIMS[0].1, half_turn: 1_250_901_440, quarter_turn: 32_900 };
        assert!(matches!(Answer::new(&distinct, sums), Err(AnswerError::ContradictsOeis { sequence: "A033148", .. })));
    }
}
