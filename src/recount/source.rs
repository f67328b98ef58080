//! What a file says of its pieces, and the work of counting one again.

use std::collections::BTreeMap;

use nqueens_audit::Votes;
use nqueens_audit::peers::Peer;
use nqueens_solver::pieces::Chunks;
use nqueens_solver::{Engine, Method, Plan, PlanOptions, Problem};

use crate::args::check_engine;
use crate::task::Task;

pub(crate) enum Source {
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

impl Source {
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Source::Units { .. } => "unit",
            Source::Chunks { .. } => Peer::ColorSplit.noun(),
            Source::RowSets { .. } => Peer::Pnqueens.noun(),
        }
    }

    /// There is at least one, and their counts add up to the piece's.
    pub(crate) fn tasks(&self, piece: u64) -> anyhow::Result<Vec<Task<'_>>> {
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
    pub(crate) fn fault(&self, piece: u64, recounted: u128, engine: &str) -> Option<String> {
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
