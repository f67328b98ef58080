//! Reading a store of format 1.
//!
//! That format knew no machines, nor engines. A block held one entry for each finished unit: its
//! place, subtotal and worker, then 0 if no recheck was chosen, 1 if one was due, 2 and a worker if it was confirmed,
//! or 3, a worker and its subtotal if it was disputed.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use nqueens_proto::work::JobId;
use nqueens_solver::{Engine, Method, Plan, PlanSpec};
use nqueens_trust::{Code, Notice, Speaker};
use serde::Deserialize;

use super::{
    block::Numbers,
    database::Database,
    error::Fault,
    format3::{RegressionRow, StateRow, SumsRow, TimesRow},
    rows,
};
use crate::{
    ledger::{Archive, Ledger, Roster},
    records::{
        Bar, Block, Contents, DisputeRecord, Doubt, Efforts, Entry, JobRecord, Outline, Tally, Vote, WorkerKey,
        WorkerRecord,
    },
};

#[derive(Deserialize)]
struct OldWorker {
    key: u32,
    id: u64,
    name: String,
    barred: bool,
}

#[derive(Deserialize)]
struct OldTally {
    units: u64,
    sums: SumsRow,
    confirmed: u64,
    unconfirmed: u64,
}

#[derive(Deserialize)]
struct OldJob {
    id: u64,
    number: u64,
    plan: PlanSpec,
    method: Method,
    prefix_depth: Option<u32>,
    units_total: u64,
    cost_total: u128,
    priority: i32,
    request_id: String,
    recheck_percent: f64,
    submitted_at: Duration,
    finished_at: Option<Duration>,
    state: StateRow,
    warnings: Vec<String>,
    tally: OldTally,
    cost_done: u128,
    disagreements: u64,
    times: TimesRow,
    sample: RegressionRow,
}

pub(super) fn decode_entry(unit: u64, numbers: &mut Numbers<'_>, block: &mut Block) -> Option<()> {
    let first = Vote { subtotal: numbers.next()?, worker: numbers.worker()?, engine: None };
    let (is_requested, second) = match numbers.next()? {
        0 => (false, None),
        1 => (true, None),
        2 => (true, Some(Vote { worker: numbers.worker()?, ..first })),
        3 => (true, Some(Vote { worker: numbers.worker()?, subtotal: numbers.next()?, ..first })),
        _ => return None,
    };
    let entries = [Some(Entry::Vote(first)), is_requested.then_some(Entry::Request), second.map(Entry::Vote)];
    block.extend(entries.into_iter().flatten().map(|entry| (unit, entry)));
    Some(())
}

/// What the store holds, in today's records. Also returns the damage to any job's subtotals.
pub(super) fn contents(database: &Database) -> Result<(Contents, Option<Fault>), Fault> {
    let (workers, bars) = workers(rows::records(&database.connection(), "workers")?);
    let mut old_jobs: Vec<(i64, OldJob)> = rows::records(&database.connection(), "jobs")?;
    old_jobs.sort_by_key(|(_, job)| job.number);

    let archive = Arc::new(database.decoding_with(decode_entry));
    let mut ledger = Ledger::new(Roster::new(workers.clone(), bars.clone()), Vec::new(), archive, 0);
    let (mut jobs, mut disputes, mut outlines, mut damage) = (Vec::new(), Vec::new(), HashMap::new(), None);
    for (_, old) in old_jobs {
        let (mut job, mut efforts) = (job(old, &mut outlines)?, Efforts::new());
        // That format let a name confirm itself, and could drop rechecks, so its figures are worked out again.
        let review = ledger.review(&job, u64::MAX).unwrap_or_else(|unreadable| {
            damage = Some(unreadable.into());
            None
        });
        review.iter().for_each(|review| review.apply(&mut job, &mut efforts));
        if job.state.is_open() {
            job.doubt = Doubt::default();
        } else {
            if efforts.keys().all(|&key| ledger.roster().barred_as(key).is_none()) {
                job.rechecks_skipped = job.tally.unconfirmed;
            }
            for (&unit, dispute) in review.iter().flat_map(|review| review.account.disputes()) {
                let (number, plan, votes) =
                    (disputes.len() as u64 + 1, job.plan.spec.clone(), dispute.votes().to_vec());
                disputes.push(DisputeRecord { number, job: job.id, unit, plan, votes });
            }
        }
        jobs.push((job, efforts));
    }
    Ok((Contents { workers, bars, disputes, jobs }, damage))
}

/// A bar covers every process of its name.
fn workers(old: Vec<(i64, OldWorker)>) -> (Vec<WorkerRecord>, Vec<Bar>) {
    let mut barred: BTreeMap<String, WorkerKey> = BTreeMap::new();
    barred.extend(
        old.iter().filter(|(_, worker)| worker.barred).map(|(_, worker)| (worker.name.clone(), WorkerKey(worker.key))),
    );
    let worker = |(_, OldWorker { key, id, name, .. })| {
        let (barred_as, (machine, kernel, version)) =
            (barred.contains_key(&name).then(|| name.clone()), Default::default());
        WorkerRecord { key: WorkerKey(key), id, machine, name, kernel, version, barred_as, ..WorkerRecord::default() }
    };
    let workers = old.into_iter().map(worker).collect();
    let bar = |(name, key): (String, _)| Bar::new(key, Speaker { worker: &name, machine: "" }, false);
    (workers, barred.into_iter().map(bar).collect())
}

fn job(old: OldJob, outlines: &mut HashMap<PlanSpec, Outline>) -> Result<JobRecord, Fault> {
    let mut plan = Outline {
        spec: old.plan,
        method: old.method,
        prefix_depth: old.prefix_depth,
        part_ends: [old.units_total; 3],
        engines: vec![if old.method == Method::Prefix { Engine::Prefix } else { Engine::Join }],
        cost: old.cost_total,
        turn_cost: 0,
    };
    // Only the plan itself knows where the units of the turns begin.
    if plan.spec.problem().is_distinct() {
        if !outlines.contains_key(&plan.spec) {
            let built = Plan::from_spec(&plan.spec).map_err(|error| rows::from_later_release(&error))?;
            outlines.insert(plan.spec.clone(), Outline::of(&built));
        }
        (plan.part_ends, plan.turn_cost) = (outlines[&plan.spec].part_ends, outlines[&plan.spec].turn_cost);
    }
    let OldTally { units, sums, confirmed, unconfirmed } = old.tally;
    // These two now follow from the figures.
    let is_derived = |notice: &Notice| [Code::RECHECKS_SKIPPED, Code::BARRED_MACHINE].contains(&notice.code);
    Ok(JobRecord {
        number: old.number,
        priority: old.priority,
        request_id: old.request_id,
        recheck_percent: old.recheck_percent,
        submitted_at: old.submitted_at,
        finished_at: old.finished_at,
        state: old.state.into(),
        notices: old
            .warnings
            .iter()
            .map(|warning| Notice::from_prose(warning))
            .filter(|notice| !is_derived(notice))
            .collect(),
        tally: Tally { units, sums: sums.into(), confirmed, unconfirmed, ..Tally::default() },
        rechecks_skipped: unconfirmed,
        cost_done: old.cost_done,
        disagreements: old.disagreements,
        times: old.times.into(),
        regression: old.sample.into(),
        ..JobRecord::new(JobId(old.id), plan)
    })
}

/// Gives the store the tables and the blocks of today, and returns the records to go with them.
pub(super) fn convert(database: &Database) -> Result<Contents, Fault> {
    const BLOCKS_AT_A_TIME: usize = 64;
    let (contents, damage) = contents(database)?;
    damage.map_or(Ok(()), Err)?;
    for table in ["bars", "disputes", "efforts"] {
        rows::create_table(&database.connection(), table)?;
    }
    let old = database.decoding_with(decode_entry);
    for (job, _) in &contents.jobs {
        let mut from = 0;
        while let blocks @ [.., (last, _)] = &old.blocks(job.id(), from, BLOCKS_AT_A_TIME)?[..] {
            for (index, block) in blocks {
                rows::put_block(&database.connection(), job.id(), *index, Vec::new(), block)?;
            }
            from = last + 1;
        }
    }
    Ok(contents)
}
