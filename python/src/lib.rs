//! The Python module. `nqueens.pyi` gives its types.

mod arguments;
mod board;
mod listing;
mod running;

use pyo3::prelude::*;

/// Exact n-queens counts on all cores, for any board up to N=32.
#[pymodule]
mod nqueens {
    use std::hash::{BuildHasher, RandomState};

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::arguments::BoardWarning;
    use crate::arguments::{self, Whole};
    #[pymodule_export]
    use crate::board::Board;
    use crate::listing::Solutions;
    use crate::running::run;

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "it is Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// The number of solutions of a board, or of the empty board of size N.
    #[pyfunction]
    #[pyo3(signature = (board, *, distinct = false, white_rows = None, threads = None))]
    fn count(
        board: &Bound<PyAny>,
        distinct: bool,
        white_rows: Option<Whole>,
        threads: Option<Whole>,
    ) -> PyResult<u128> {
        let problem = Board::problem_of(board, distinct, white_rows)?;
        let mut solver = arguments::solver(threads)?;
        run(board.py(), |stop| solver.count(&problem, stop))
    }

    /// The solutions in lexicographic order, or `random` uniform draws. Each is the queens' columns, from the top.
    #[pyfunction]
    #[pyo3(signature = (board, *, distinct = false, white_rows = None, limit = None, random = None, seed = None, threads = None))]
    fn solutions(
        board: &Bound<PyAny>,
        distinct: bool,
        white_rows: Option<Whole>,
        limit: Option<Whole>,
        random: Option<Whole>,
        seed: Option<Whole>,
        threads: Option<Whole>,
    ) -> PyResult<Solutions> {
        let problem = Board::problem_of(board, distinct, white_rows)?;
        let solver = arguments::solver(threads)?;
        let limit = limit.map_or(Ok(u64::MAX), |limit| limit.within("limit", 0, u64::MAX))?;
        match (random, seed) {
            (None, None) => Ok(Solutions::in_order(&problem, limit)),
            (None, Some(_)) => Err(arguments::refusal("a seed is for random draws; give random=K too")),
            (Some(wanted), seed) => {
                let fresh = || Ok(RandomState::new().hash_one(0));
                let seed = seed.map_or_else(fresh, |seed| seed.within("seed", 0, u64::MAX))?;
                Ok(Solutions::at_random(solver.draws(&problem, seed), wanted.within("random", 0, u64::MAX)?.min(limit)))
            }
        }
    }

    /// The number of solutions through each square, with the top row first.
    #[pyfunction]
    #[pyo3(signature = (board, *, white_rows = None, threads = None))]
    fn heatmap(board: &Bound<PyAny>, white_rows: Option<Whole>, threads: Option<Whole>) -> PyResult<Vec<Vec<u128>>> {
        let problem = Board::problem_of(board, false, white_rows)?;
        let mut solver = arguments::solver(threads)?;
        Ok(run(board.py(), |stop| solver.heatmap(&problem, stop, |_| {}))?.rows)
    }
}
