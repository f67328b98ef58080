//! A job in words. The API, the page and the log all say the same.

use nqueens_trust::{Code, Notice};

use super::{events::counted, forecast::Waiting, views::JobView};
use crate::records::{State, Verdict};

/// What the answer is likely to be, and its 95% interval.
pub(crate) struct Estimate {
    pub solutions: u128,
    pub low: u128,
    pub high: u128,
}

impl JobView {
    /// Such as `N=12, distinct`.
    pub(crate) fn problem(&self) -> String {
        let (record, problem) = (&self.record, self.record.plan.spec.problem());
        let (queens, blocked) = (problem.queens().len(), problem.blocked().len());
        let part = || match record.shard.as_str() {
            "" => format!("{} of {} units", record.units_total, record.plan.units()),
            shard => format!("shard {shard}"),
        };
        let parts = [
            Some(format!("N={}", problem.n())),
            (queens > 0).then(|| format!("{queens} given")),
            (blocked > 0).then(|| format!("{blocked} blocked")),
            problem.white_rows().map(|rows| format!("white rows {rows:#x}")),
            problem.is_distinct().then(|| "distinct".to_owned()),
            (!record.is_whole()).then(part),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// What a running job waits for, to follow those words.
    pub(crate) fn waiting_for(&self) -> Option<String> {
        let words = match self.activity?.waiting? {
            Waiting::NoneKnowsJob => {
                let engine = self.record.engine.map(|engine| format!(" and the {engine} engine")).unwrap_or_default();
                return Some(format!("a worker that knows {}{engine}", self.record.plan.spec.scheme()));
            }
            Waiting::SecondWorker if self.record.differs_from_claim() => {
                "a second worker to recheck a total that differs from the published claim"
            }
            Waiting::NoWorkers => "workers",
            Waiting::WorkersAreSilent => "workers that have gone silent",
            Waiting::Outranked => "jobs of higher priority",
            Waiting::ItsTurn => "its turn among jobs of the same priority",
            Waiting::SecondWorker => "a second worker to recheck",
            Waiting::Verdict => "a disagreement to be settled",
        };
        Some(words.to_owned())
    }

    pub(crate) fn percent(&self) -> f64 {
        100.0 * (self.record.cost_done as f64 / self.record.cost_total.max(1) as f64)
    }

    /// What anyone who uses the count should know. They follow from the figures, so they cannot go stale.
    pub(crate) fn notices(&self) -> Vec<Notice> {
        let (record, tally, doubt) = (&self.record, self.record.tally, &self.record.doubt);
        let (mut notices, mend) = (Vec::new(), format!("`nqueens recheck {} --wait`", record.id()));
        let mut add = |code, message: String| notices.push(Notice::new(code, message));
        if !doubt.machines.is_empty() {
            let machines: Vec<String> = doubt.machines.iter().map(|machine| format!("{machine:?}")).collect();
            let remedy = match record.state {
                State::Cancelled => "do not use them".to_owned(),
                _ => format!("it is no answer until {mend} has redone them"),
            };
            let (machines, units) = (machines.join(" and "), counted(doubt.units, "unit"));
            let message = match doubt.units {
                // The job is still being read, or cannot be.
                0 => format!("this count may rest on {machines:.500}, later barred as faulty: {remedy}"),
                _ => format!(
                    "this count rests on {machines:.500}, later barred as faulty, for {units} that nobody else confirmed: {remedy}"
                ),
            };
            add(Code::BARRED_MACHINE, message);
        }
        if !record.is_whole() {
            let (units, all) = (record.units_total, record.plan.units());
            add(
                Code::PARTIAL,
                format!("this is no total, but the sum of a part of a plan: {units} of its {all} units"),
            );
        }
        if record.imports.as_ref().is_some_and(|imports| imports.is_cut_short) && tally.confirmed < record.units_total {
            let message = "some of its units are from a file that was cut short, and their sum could not be checked";
            add(Code::CUT_SHORT, message.to_owned());
        }
        record.notices.iter().for_each(|notice| add(notice.code.clone(), notice.message.clone()));
        if !record.state.has_succeeded() {
            return notices;
        }
        if doubt.disputed_units > 0 {
            let units = counted(doubt.disputed_units, "unit");
            add(
                Code::DISPUTED,
                format!(
                    "this count is in doubt until a disagreement over {units} is settled: {mend} sees that through"
                ),
            );
        }
        let (chosen, undisputed) =
            (tally.confirmed + tally.unconfirmed, tally.unconfirmed.saturating_sub(doubt.disputed_units));
        let skipped = undisputed.min(record.rechecks_skipped);
        let lost = undisputed - skipped;
        if skipped > 0 {
            add(
                Code::RECHECKS_SKIPPED,
                format!(
                    "{skipped} of the {chosen} units chosen for a recheck were not rechecked: no second worker was free, so they were counted once"
                ),
            );
        }
        if lost > 0 {
            add(
                Code::RECHECKS_LOST,
                format!("{lost} of the {chosen} units chosen for a recheck lost it when its machine was barred"),
            );
        }
        let is_published = matches!(record.state, State::Succeeded { verdict: Verdict::MatchesOeis, .. });
        let unknown = tally.confirmed_on_unknown_machine;
        for (code, units, how) in [
            (
                Code::SAME_MACHINE,
                tally.confirmed_on_same_machine - unknown,
                "only on the machine that counted them, which",
            ),
            (Code::UNKNOWN_MACHINE, unknown, "where a count names no machine; if both were on one, that"),
        ] {
            if units > 0 && record.recheck_percent > 0.0 && !is_published {
                let confirmed = tally.confirmed;
                add(
                    code,
                    format!(
                        "{units} of the {confirmed} confirmed units were rechecked {how} would miss a fault of that machine"
                    ),
                );
            }
        }
        notices
    }

    /// Absent until enough units are done, and once the job has ended.
    pub(crate) fn estimate(&self) -> Option<Estimate> {
        let (record, tally) = (&self.record, self.record.tally);
        if record.state.has_ended() || !record.is_whole() {
            return None;
        }
        // The units that count symmetric solutions add nothing to the total.
        let turn_units = record.plan.units() - record.plan.part_ends[0];
        let turn_units_left = turn_units.saturating_sub(tally.turn_units);
        let turn_cost_left = record.plan.turn_cost * u128::from(turn_units_left) / u128::from(turn_units.max(1));
        let rest = record.regression.extrapolate(
            record.units_left().saturating_sub(turn_units_left),
            record.cost_left().saturating_sub(turn_cost_left),
        )?;
        // Nearly every solution has eight images. The symmetric ones are too few to matter to an estimate.
        let images = if record.plan.spec.problem().is_distinct() { 8 } else { 1 };
        let with_rest = |rest: f64| tally.sums.total.saturating_add(rest as u128) / images;
        Some(Estimate {
            solutions: with_rest(rest.value),
            low: with_rest(rest.value - rest.margin),
            high: with_rest(rest.value + rest.margin),
        })
    }
}
