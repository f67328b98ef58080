//! Parts of the JSON that several commands print.

use nqueens_lib::{Approximation, Magnitude};
use nqueens_solver::{Problem, Square};
use serde::Serialize;
use serde_json::value::RawValue;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProblemJson {
    pub n: u32,
    pub queens: Vec<String>,
    pub blocked: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub white_rows: Option<String>,
    pub distinct: bool,
}

impl ProblemJson {
    pub(crate) fn of(problem: &Problem) -> Self {
        let names = |squares: Vec<Square>| squares.iter().map(|square| square.name(problem.n())).collect();
        Self {
            n: problem.n(),
            queens: names(problem.queens()),
            blocked: names(problem.blocked()),
            white_rows: problem.white_rows().map(|mask| format!("{mask:#x}")),
            distinct: problem.is_distinct(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct ApproximationJson {
    estimate: Box<RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    low: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    high: Option<Box<RawValue>>,
    /// For readers whose numbers end at 10^308.
    #[serde(skip_serializing_if = "Option::is_none")]
    log10: Option<f64>,
    exact: bool,
    samples: u64,
}

impl ApproximationJson {
    pub(crate) fn of(&Approximation { estimate, interval, is_exact, samples, .. }: &Approximation) -> Self {
        let [low, high] = [0, 1].map(|end| interval.map(|interval| number(interval[end])));
        // The last digits depend on the order in which threads finish.
        let log10 = Some((estimate.log10() * 1e8).round() / 1e8).filter(|log10| log10.is_finite());
        Self { estimate: number(estimate), low, high, log10, exact: is_exact, samples }
    }
}

/// A whole number, which more readers take at any length than a huge exponent.
fn number(magnitude: Magnitude) -> Box<RawValue> {
    RawValue::from_string(magnitude.digits()).expect("digits are a number")
}
