//! The Python module. `nqueens.pyi` gives its types.

mod approximation;
mod arguments;
mod board;
mod cluster;
mod listing;
mod running;

use pyo3::prelude::*;

/// Exact n-queens counts on all cores, for any board up to N=32.
#[pymodule]
mod nqueens {
    use nqueens_lib::{Effort, MAX_APPROXIMATE_N, MAX_FIND_N, Puzzle, SolveError, Subject};
    use pyo3::exceptions::{PyRuntimeError, PyRuntimeWarning};
    use pyo3::prelude::*;
    use pyo3::types::PyTuple;

    #[pymodule_export]
    use crate::approximation::Approximation;
    #[pymodule_export]
    use crate::arguments::BoardWarning;
    use crate::arguments::{self, Whole, refusal};
    #[pymodule_export]
    use crate::board::Board;
    use crate::board::marked;
    #[pymodule_export]
    use crate::cluster::{Cluster, ClusterError, Job, JobError, JobWarning};
    use crate::listing::Solutions;
    use crate::running::{Watcher, failure, run, seconds};

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "it is Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// The number of solutions of a board, or of the empty board of size N.
    #[pyfunction]
    #[pyo3(signature = (board, *, distinct = false, white_rows = None, threads = None, timeout = None, progress = None))]
    fn count(
        board: &Bound<PyAny>,
        distinct: bool,
        white_rows: Option<Whole>,
        threads: Option<Whole>,
        timeout: Option<f64>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<u128> {
        let problem = Board::problem_of(board, distinct, white_rows)?;
        let (mut solver, watcher) = (arguments::solver(threads)?, Watcher::new(timeout, progress)?);
        let note = |share| watcher.note(share);
        let count =
            watcher.run(board.py(), |stop| solver.count_with_progress(&problem, stop, note).map_err(failure))?;
        watcher.finish(board.py(), count)
    }

    /// About how many solutions a board has, or the empty board of any size up to 1,000.
    #[pyfunction]
    #[pyo3(signature = (board, *, distinct = false, white_rows = None, budget = 10.0, seed = None, threads = None))]
    fn approximate(
        board: &Bound<PyAny>,
        distinct: bool,
        white_rows: Option<Whole>,
        budget: f64,
        seed: Option<Whole>,
        threads: Option<Whole>,
    ) -> PyResult<Approximation> {
        let (py, budget, mut solver) = (board.py(), seconds("budget", budget)?, arguments::solver(threads)?);
        let problem;
        let subject = match board.extract::<Whole>() {
            Ok(n) if white_rows.is_none() => {
                Subject::EmptyBoard { n: n.within("N", 0, MAX_APPROXIMATE_N.into())? as u32, distinct }
            }
            _ => {
                problem = Board::problem_of(board, distinct, white_rows)?;
                Subject::Problem(&problem)
            }
        };
        let effort = if seed.is_some() { Effort::Repeatable(budget) } else { Effort::Within(budget) };
        let seed = arguments::seed(seed)?;
        let warn =
            |words: String| PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), &std::ffi::CString::new(words)?, 1);
        let approximation =
            match Watcher::default().run(py, |stop| Ok(solver.approximate(subject, effort, seed, stop)))? {
                Err(error @ SolveError::Unrepeatable(approximation)) => warn(error.to_string()).map(|()| approximation),
                outcome => outcome.map_err(failure),
            }?;
        approximation.warning().map_or(Ok(()), warn).map(|()| Approximation(approximation))
    }

    /// One solution of a board, or of any size up to 10 million. None if it is proved that there is none.
    #[pyfunction]
    #[pyo3(signature = (board, *, queens = None, blocked = None, seed = None, timeout = None))]
    fn find<'py>(
        board: &Bound<'py, PyAny>,
        queens: Option<&Bound<PyAny>>,
        blocked: Option<&Bound<PyAny>>,
        seed: Option<Whole>,
        timeout: Option<f64>,
    ) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let puzzle = match board.extract::<Whole>() {
            Ok(n) => Puzzle::new(n.within("N", 0, MAX_FIND_N.into())? as u32).map_err(refusal)?,
            Err(_) => Puzzle::from(&Board::problem_of(board, false, None)?),
        };
        let (n, seed) = (puzzle.n(), seed.map_or(Ok(0), |seed| arguments::seed(Some(seed)))?);
        let place = |puzzle, ends| nqueens_solver::Square::line(ends).try_fold(puzzle, Puzzle::with_queen);
        let puzzle = marked((marked((puzzle, n), blocked, Puzzle::with_blocked_line)?, n), queens, place)?;
        let search = |stop: &_| puzzle.find(seed, stop).map_err(|error| PyRuntimeError::new_err(error.to_string()));
        let found = Watcher::new(timeout, None)?.run(board.py(), search)?;
        found.map(|columns| PyTuple::new(board.py(), columns)).transpose()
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
            (None, Some(_)) => Err(refusal("a seed is for random draws; give random=K too")),
            (Some(wanted), seed) => {
                let seed = arguments::seed(seed)?;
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
