//! Which pieces to recount, and where.

use std::num::ParseIntError;

use anyhow::anyhow;
use clap::parser::ValueSource;
use clap::{ArgMatches, FromArgMatches};
use nqueens_audit::{UnitSet, Verdict};
use nqueens_solver::Engine;
use nqueens_trust::{Code, Notice};

use crate::args::{Choice, ComputeArgs, ConnectionArgs, choice};
use crate::exit::bad_input;
use crate::recount::{self, Comparison, Cost, Source};
use crate::{output, text};

#[derive(clap::Args)]
#[command(next_help_heading = "Recount")]
pub(super) struct RecountArgs {
    /// Also recount K random units, or all
    #[arg(long, value_name = "K|all", value_parser = amount, allow_negative_numbers = true)]
    recount: Option<u64>,

    /// Recount this unit, chunk, or row set in hexadecimal. May repeat
    #[arg(long, value_name = "U", value_delimiter = ',', allow_negative_numbers = true)]
    unit: Vec<String>,

    /// Recount the sample that this seed picked before [default: a fresh one, which is printed]
    #[arg(long, requires = "recount")]
    seed: Option<u64>,

    /// The code that recounts. other takes the fastest that did not count the unit, which may be plain
    #[arg(long, default_value = "other", ignore_case = true, value_parser = choice("other", Engine::ALL))]
    engine: Choice<Engine>,

    /// Say what the recount would cost, and do not start it
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    compute: ComputeArgs,

    #[command(flatten)]
    cluster: ClusterArgs,
}

/// From here on, a default that takes the slow engine explains itself.
const LONG_SECONDS: f64 = 600.0;
const ALL: u64 = u64::MAX;

fn amount(text: &str) -> Result<u64, &'static str> {
    if text.eq_ignore_ascii_case("all") { Ok(ALL) } else { text.parse().map_err(|_| "give a number of units, or all") }
}

/// The connection, if the command line itself names a coordinator. An audit stays offline whatever the environment says.
struct ClusterArgs(Option<ConnectionArgs>);

impl FromArgMatches for ClusterArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<ClusterArgs, clap::Error> {
        let is_named = matches.value_source("coordinator") == Some(ValueSource::CommandLine);
        is_named.then(|| ConnectionArgs::from_arg_matches(matches)).transpose().map(ClusterArgs)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        ClusterArgs::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl clap::Args for ClusterArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        ConnectionArgs::augment_args(command).mut_arg("coordinator", |arg| {
            arg.env(None).hide_default_value(true).help("Recount on this coordinator's cluster, and not here")
        })
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        ClusterArgs::augment_args(command)
    }
}

pub(super) struct Selection {
    pub pieces: UnitSet,
    seed: Option<u64>,
}

#[derive(Default)]
pub(super) struct Recounted {
    pub by_engine: std::collections::BTreeMap<String, u64>,
    pub matched: u64,
    pub seed: Option<u64>,
    pub core_seconds_expected: Option<f64>,
    pub was_on_cluster: bool,
}

impl RecountArgs {
    pub(super) fn engine(&self) -> Option<Engine> {
        self.engine.0
    }

    pub(super) fn is_on_cluster(&self) -> bool {
        self.cluster.0.is_some()
    }

    /// Picks among the pieces `found`, and samples only those below `first_void`. `piece` reads a `--unit`.
    pub(super) fn select(
        &self,
        found: &UnitSet,
        first_void: u64,
        piece: impl Fn(&str) -> Result<Option<u64>, ParseIntError>,
    ) -> anyhow::Result<Option<Selection>> {
        if self.recount.is_none() && self.unit.is_empty() {
            let needs_one = self.dry_run || self.engine().is_some() || self.is_on_cluster();
            let refusal = || bad_input(anyhow!("--engine, --dry-run and --coordinator need --recount K or --unit U"));
            return if needs_one { Err(refusal()) } else { Ok(None) };
        }
        let mut selection = match self.recount {
            None => Selection { pieces: UnitSet::new(), seed: None },
            Some(ALL) => Selection { pieces: found.clone(), seed: None },
            Some(size) => {
                let (mut candidates, seed) = (found.clone(), self.seed.unwrap_or_else(|| rand::random::<u32>().into()));
                candidates.remove_range(first_void..=found.max().unwrap_or(0).max(first_void));
                Selection { pieces: nqueens_audit::sample(&candidates, size, seed), seed: Some(seed) }
            }
        };
        for name in &self.unit {
            let refusal = |why| bad_input(anyhow!("--unit {} {why}", text::excerpt(name)));
            let piece = piece(name.trim()).map_err(|_| refusal("is not a whole number"))?;
            selection
                .pieces
                .insert(piece.filter(|&piece| found.contains(piece)).ok_or_else(|| refusal("is not in the file"))?);
        }
        Ok(Some(selection))
    }

    /// Says what the recount costs, and does it. A wrong sum does not stop it, since it can tell the piece at fault.
    pub(super) fn run(
        &self,
        source: &Source,
        selection: Selection,
        verdict: &mut Verdict,
    ) -> anyhow::Result<Recounted> {
        let Selection { pieces, seed } = selection;
        let (kernel, threads) = (self.compute.kernel()?, self.compute.threads());
        let remote = self.cluster.0.as_ref().map(ConnectionArgs::remote).transpose()?;
        // The recount may take days, so what is known already does not wait for it.
        verdict.findings.iter().for_each(|finding| output::warn(&finding.message));
        if pieces.is_empty() {
            return Ok(Recounted::default());
        }

        let cost = Cost::estimate(source, &pieces, kernel)?;
        let busy = cost.tasks.clamp(1, threads.get() as u64);
        let place = match remote {
            Some(_) => "on cores like this machine's".to_owned(),
            None => {
                format!("or {} on {}", output::seconds(cost.wall_seconds(busy)), output::plural(busy, "thread"))
            }
        };
        output::note(format_args!(
            "recounting {} by {} will cost about {} of core time, {place}{}",
            output::plural(pieces.len(), source.noun()),
            cost.engines().map(Engine::name).collect::<Vec<_>>().join(" and "),
            core_time(cost.core_seconds),
            seed.map(|seed| format!("; --seed {seed} repeats the sample")).unwrap_or_default()
        ));
        if cost.core_seconds > LONG_SECONDS && self.engine().is_none() && cost.engines().any(|e| e == Engine::Plain) {
            output::warn(
                "this is long because only plain, the slowest engine by far, is independent of the one that counted; \
                 --engine with that one's name is much faster, and checks the machine but not the code",
            );
        }
        let comparison = match &remote {
            _ if self.dry_run => Comparison::default(),
            Some(remote) => recount::on_cluster(source, &pieces, remote)?,
            None => recount::on_threads(source, &pieces, &cost, kernel, threads)?,
        };
        let matched = comparison.pieces() - comparison.wrong.count();
        if comparison.wrong.count() > 0 {
            output::note(format_args!("{matched} of the {} recounted {}s match", comparison.pieces(), source.noun()));
        }
        if let units @ 1.. = comparison.on_same_machine {
            let message =
                format!("{units} of the recounts are not known to be on another machine than the first count");
            output::warn(&message);
            verdict.notices.push(Notice::new(Code::SAME_MACHINE, message));
        }
        verdict.fail_units([comparison.wrong]);
        let (core_seconds_expected, was_on_cluster) = (Some(cost.core_seconds), remote.is_some());
        Ok(Recounted { by_engine: comparison.by_engine, matched, seed, core_seconds_expected, was_on_cluster })
    }
}

/// Clusters are hired by the core-hour, not by the day.
pub(super) fn core_time(seconds: f64) -> String {
    if seconds < 36_000.0 { output::seconds(seconds) } else { format!("{:.0} hours", seconds / 3600.0) }
}
