//! Barring a machine, and taking back all that it said.

use std::time::Duration;

use nqueens_proto::work::{JobId, UnitId};
use tracing::{error, info};

use super::{events::EventKind, fleet::Exit, state::Scheduler, wording::counted};
use crate::records::{Bar, Efforts, JobRecord, WorkerKey};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct BarOutcome {
    pub units_redone: u64,
    pub jobs_in_doubt: Vec<JobId>,
}

impl Scheduler {
    /// Whether any worker of that machine or name has been seen.
    pub fn has_met(&self, machine: &str) -> bool {
        self.ledger.roster().has_seen(machine)
            || self.fleet.departures().any(|gone| gone.worker.hello.machine == machine)
    }

    /// The operator's bar.
    pub fn bar(&mut self, machine: &str, now: Duration) -> BarOutcome {
        let bar = self.ledger.bar_named(machine);
        let units_redone = self.impose(bar, None, now);
        let roster = self.ledger.roster();
        let rests_on_it = |(record, efforts): &&(JobRecord, Efforts)| {
            let is_its = |&key: &WorkerKey| roster.speaker(key).answers_to(machine);
            let mut labels = efforts.keys().filter(|key| is_its(key)).filter_map(|&key| roster.barred_as(key));
            record.doubt.machines.contains(machine) || labels.any(|label| record.doubt.machines.contains(label))
        };
        let jobs_in_doubt = self.closed.values().filter(rests_on_it).map(|(record, _)| record.id()).collect();
        BarOutcome { units_redone, jobs_in_doubt }
    }

    /// Whether there was such a bar.
    pub fn unbar(&mut self, machine: &str, now: Duration) -> bool {
        let was_barred = self.ledger.unbar(machine, self.epoch + now);
        if was_barred {
            info!(machine, "bar lifted");
            self.events.add(now, EventKind::Unbarred, ("", machine), None, String::new());
        }
        was_barred
    }

    /// `over` is the unit that the worker got wrong. Returns how many units must be counted again.
    pub(super) fn impose(&mut self, bar: Bar, over: Option<UnitId>, now: Duration) -> u64 {
        let is_repeat = self.ledger.roster().bars().any(|standing| standing.key == bar.key);
        let barred = self.ledger.bar(bar.clone());
        if is_repeat && barred.is_empty() {
            return 0;
        }
        self.counters.workers_barred += 1;
        for &key in &barred {
            self.nudge(key);
            self.dismiss(key, Exit::Barred, now);
        }
        self.hearings.note_change();

        let units_redone = self.reread_jobs_of(&barred, now);

        let (job, unit) = (over.map(|id| id.job), over.map(|id| id.unit));
        let scope = if bar.spares_machine { "worker" } else { "machine" };
        let reason = if over.is_some() { "wrong subtotal" } else { "by the operator" };
        error!(
            worker = bar.worker, machine = bar.machine, scope = %scope, reason, job = job.map(tracing::field::display), unit, units_redone,
            "worker barred"
        );
        let detail = format!("{reason}, {} redone", counted(units_redone, "unit"));
        self.events.add(now, EventKind::Barred, (&bar.worker, &bar.machine), job, detail);
        units_redone
    }
}
