//! The iterator that `solutions` returns.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::task::Poll;

use nqueens_lib::Draws;
use nqueens_solver::{Problem, Solution};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::running::run;

/// Solutions are found a few at a time, since giving up the GIL for each would cost more than finding it.
const MOST_AHEAD: u64 = 256;
/// Once there is a solution to hand out, the search for more goes on for so many steps: about a millisecond.
const STEPS_AHEAD: u32 = 20_000;

#[pyclass(module = "nqueens")]
pub(crate) struct Solutions {
    source: Source,
    /// Found, and not yet handed out.
    ahead: VecDeque<Solution>,
    /// How many more may be found.
    left: u64,
}

enum Source {
    InOrder { solutions: nqueens_solver::Solutions, is_distinct: bool },
    AtRandom(Box<Draws>),
}

impl Solutions {
    pub(crate) fn in_order(problem: &Problem, limit: u64) -> Solutions {
        let source = Source::InOrder { solutions: problem.solutions(), is_distinct: problem.is_distinct() };
        Solutions { source, ahead: VecDeque::new(), left: limit }
    }

    pub(crate) fn at_random(draws: Draws, wanted: u64) -> Solutions {
        Solutions { source: Source::AtRandom(Box::new(draws)), ahead: VecDeque::new(), left: wanted }
    }

    /// Finds at least one more, if there is one. What it finds before a Ctrl-C is kept.
    fn find_more(&mut self, py: Python) -> PyResult<()> {
        let Solutions { source, ahead, left } = self;
        run(py, |stop| {
            let mut steps = 0..STEPS_AHEAD;
            while *left > 0 && (ahead.len() as u64) < MOST_AHEAD {
                let found = match source {
                    Source::AtRandom(_) if !ahead.is_empty() => break,
                    Source::AtRandom(draws) => draws.draw(stop)?,
                    Source::InOrder { solutions, is_distinct } => {
                        let mut go_on =
                            || !stop.load(Ordering::Relaxed) && (ahead.is_empty() || steps.next().is_some());
                        match solutions.next_while(&mut go_on) {
                            Poll::Pending => break,
                            Poll::Ready(Some(found)) if *is_distinct && !found.is_first_of_its_class() => continue,
                            Poll::Ready(found) => found,
                        }
                    }
                };
                *left = if found.is_some() { *left - 1 } else { 0 };
                ahead.extend(found);
            }
            Ok(())
        })
    }
}

#[pymethods]
impl Solutions {
    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        if self.ahead.is_empty() && self.left > 0 {
            // `list(solutions(18))` runs no Python code that would look.
            py.check_signals()?;
            self.find_more(py)?;
        }
        self.ahead.pop_front().map(|solution| PyTuple::new(py, solution.columns())).transpose()
    }
}
