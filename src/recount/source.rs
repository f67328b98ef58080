//! What a file says of its pieces, and the work of counting one again.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use nqueens_audit::Votes;
use nqueens_audit::peers::Peer;
use nqueens_solver::pieces::{Batch, Chunks};
use nqueens_solver::{Counter, Engine, Kernel, Method, Plan, PlanOptions, Problem};

use crate::args::check_engine;

pub enum Source {
    /// Without an engine, each unit gets one that did not count it.
    Units {
        plan: Plan,
        claims: Votes,
        engine: Option<Engine>,
    },
    Chunks {
        chunks: Box<Chunks>,
        claims: BTreeMap<u64, u128>,
    },
    /// Without an engine, the fastest.
    RowSets {
        n: u32,
        claims: BTreeMap<u64, u128>,
        engine: Option<Engine>,
    },
}

/// A share of a piece, for one thread.
pub enum Task<'a> {
    Unit {
        plan: Plan,
        unit: u64,
        engine: Engine,
    },
    Batch(&'a Chunks, Batch),
    /// That of a chunk with no sets of rows.
    Nothing,
}

impl Source {
    pub fn noun(&self) -> &'static str {
        match self {
            Source::Units { .. } => "unit",
            Source::Chunks { .. } => Peer::ColorSplit.noun(),
            Source::RowSets { .. } => Peer::Pnqueens.noun(),
        }
    }

    /// There is at least one, and their counts add up to the piece's.
    pub fn tasks(&self, piece: u64) -> anyhow::Result<Vec<Task<'_>>> {
        Ok(match self {
            Source::Units { plan, claims, engine } => {
                let able = plan.engines(piece);
                let engine = engine.filter(|engine| able.contains(engine));
                let engine =
                    engine.unwrap_or_else(|| other_engine(able, &claims.get(piece).unwrap_or_default().engine));
                vec![Task::Unit { plan: plan.clone(), unit: piece, engine }]
            }
            Source::Chunks { chunks, .. } => {
                let tasks: Vec<_> =
                    chunks.batches(piece as u32).into_iter().map(|batch| Task::Batch(chunks, batch)).collect();
                if tasks.is_empty() { vec![Task::Nothing] } else { tasks }
            }
            Source::RowSets { n, engine, .. } => {
                let mut options = PlanOptions::default();
                // Left to itself the planner may take the prefix method, whose textbook version is far slower still.
                options.method = (*engine == Some(Engine::Plain)).then_some(Method::Checkerboard);
                options.engine = *engine;
                let plan = Plan::new(&Problem::new(*n)?.with_white_rows(piece)?, &options)?;
                check_engine(*engine, &plan)?;
                let task =
                    |unit| Task::Unit { plan: plan.clone(), unit, engine: engine.unwrap_or(plan.engines(unit)[0]) };
                (0..plan.units()).map(task).collect()
            }
        })
    }

    /// What is wrong with the file, if the piece is `recounted`.
    pub fn fault(&self, piece: u64, recounted: u128, engine: &str) -> Option<String> {
        let (peer, claims) = match self {
            Source::Chunks { claims, .. } => (Peer::ColorSplit, claims),
            Source::RowSets { claims, .. } => (Peer::Pnqueens, claims),
            Source::Units { claims, .. } => {
                let line = claims.get(piece).unwrap_or_default();
                let (claimed, who) = (line.solutions, line.counter().label());
                return (claimed != recounted).then(|| {
                    format!("unit {piece} is wrong: {who:?} counted {claimed}, and the recount by {engine} gives {recounted}")
                });
            }
        };
        let claimed = claims.get(&piece).copied().unwrap_or_default();
        (claimed != recounted).then(|| {
            format!(
                "{} is wrong: the file has {claimed}, and the recount by {engine} gives {recounted}",
                peer.name(piece)
            )
        })
    }
}

/// The fastest of the `able` engines that did not count the unit.
fn other_engine(able: &[Engine], counted_by: &str) -> Engine {
    // The first release named no engine, and took the fastest.
    let counted_by = if counted_by.is_empty() { able[0].name() } else { counted_by };
    able.iter().copied().find(|engine| engine.name() != counted_by).unwrap_or(Engine::Plain)
}

impl Task<'_> {
    pub fn engine(&self) -> Engine {
        match self {
            Task::Unit { engine, .. } => *engine,
            Task::Batch(..) | Task::Nothing => Engine::Join,
        }
    }

    /// On the scale of [`Plan::cost`].
    pub fn cost(&self) -> u64 {
        match self {
            Task::Unit { plan, unit, .. } => plan.cost(*unit),
            Task::Batch(_, batch) => batch.cost,
            Task::Nothing => 1,
        }
    }

    /// Seconds for each one of its cost, on an ordinary server.
    pub fn usual_rate(&self, kernel: Kernel) -> f64 {
        1e-6 * f64::from(match self {
            Task::Unit { plan, unit, engine } => plan.rate(*unit, *engine, kernel).expect("its engine can count it"),
            Task::Batch(..) | Task::Nothing => Chunks::rate(kernel),
        })
    }

    /// Estimates the time of [`Self::count`] within about `effort`. `None` if it is stopped.
    pub fn time(&self, counter: &mut Counter, effort: Duration, stop: &AtomicBool) -> Option<Duration> {
        match self {
            Task::Unit { plan, unit, engine } => counter.time_with(plan, *unit, *engine, effort, stop).ok(),
            Task::Batch(chunks, batch) => chunks.time(batch, counter.kernel(), effort, stop).ok(),
            Task::Nothing => Some(Duration::ZERO),
        }
    }

    pub fn count(&self, counter: &mut Counter, stop: &AtomicBool) -> anyhow::Result<u128> {
        Ok(match self {
            Task::Unit { plan, unit, engine } => counter.count_with(plan, *unit, *engine, stop)?,
            Task::Batch(chunks, batch) => chunks.sum(batch, counter.kernel(), stop)?,
            Task::Nothing => 0,
        })
    }
}
