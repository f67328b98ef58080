//! Between the solver's types and the messages of `JobService`.

use nqueens_solver::{Method, PlanOptions, Problem, Square};

use crate::v1;

impl From<Method> for v1::Method {
    fn from(method: Method) -> Self {
        Self::from_str_name(&format!("METHOD_{method}").to_uppercase()).unwrap_or_default()
    }
}

impl v1::Method {
    /// The solver's method, or `None` for whichever is faster.
    pub fn to_solver(self) -> Option<Method> {
        match self {
            Self::Unspecified => None,
            Self::Prefix => Some(Method::Prefix),
            Self::Checkerboard => Some(Method::Checkerboard),
        }
    }
}

impl v1::JobState {
    /// Whether the job has succeeded, failed or been cancelled.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Cancelled)
    }
}

impl v1::SubmitJobRequest {
    /// The request to count `problem`.
    pub fn new(problem: &Problem, options: &PlanOptions) -> Self {
        let names = |squares: Vec<Square>| squares.iter().map(|square| square.name(problem.n())).collect();
        Self {
            n: Some(problem.n()),
            method: options.method.map(v1::Method::from).unwrap_or_default().into(),
            prefix_depth: options.prefix_depth,
            units: options.units,
            queens: names(problem.queens()),
            blocked: names(problem.blocked()),
            distinct: problem.is_distinct(),
            white_rows: problem.white_rows().map(u64::from),
            scheme: options.scheme.clone().unwrap_or_default(),
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn methods_survive_the_wire() {
        for method in [Method::Prefix, Method::Checkerboard] {
            assert_eq!(v1::Method::from(method).to_solver(), Some(method));
        }
    }
}
