//! `nqueens estimate`: what a count will cost, from a timed sample of its units.

use std::num::NonZeroU64;
use std::time::{Duration, Instant};

use nqueens_coordinator::RecheckShare;
use nqueens_solver::{Answer, Engine, Kernel, Method, Plan};
use serde::Serialize;

use crate::args::{ComputeArgs, EngineArgs, FilterArgs, PlanArgs, ProblemArgs, ShardArgs, Share, check_engine, values};
use crate::output;
use crate::sampling::{self, Interval};

const EXAMPLES: &str = "\
The figures are for cores like this machine's, all of them busy. A cluster's rechecks come on top.

Examples:
  nqueens estimate 24
  nqueens estimate 28 --cores 2000 --budget 1m
  nqueens estimate 20 --queen a1 --json
  nqueens estimate --plan q28.plan --shard 3/8 --cores 64";

/// A store's size with no results, and what each result adds in the `load` example.
const EMPTY_STORE_BYTES: u64 = 33_000;
const STORE_BYTES_PER_UNIT: u64 = 17;

/// The share of the budget for timing the engine that rechecks.
const RECHECK_BUDGET_SHARE: f64 = 0.1;
/// Below this, core-hours are mostly zeros.
const FEWEST_CORE_HOURS: f64 = 0.01;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    problem: ProblemArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    plan: PlanArgs,

    #[command(flatten)]
    shard: ShardArgs,

    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    compute: ComputeArgs,

    /// How long to spend on timing units
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = values::duration)]
    budget: Duration,

    /// Give the wall time on this many cores [default: the threads]
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    cores: Option<NonZeroU64>,

    /// Give the cost of rechecking this share of the units. auto is every unit, or 2% if OEIS has the total
    #[arg(long, value_name = "PERCENT|auto", default_value = "auto", value_parser = values::recheck_share)]
    recheck: RecheckShare,

    /// Print the estimate as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    n: u32,
    method: Method,
    scheme: String,
    engine: Engine,
    kernel: Kernel,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<String>,
    units: u64,
    units_sampled: u64,
    thin_sample: bool,
    core_seconds: f64,
    core_seconds_low: f64,
    core_seconds_high: f64,
    recheck_percent: f64,
    recheck_engine: Engine,
    /// The share of all units that `recheck_engine` recounts. `engine` does the other rechecks.
    recheck_engine_percent: f64,
    recheck_units_sampled: u64,
    recheck_core_seconds: f64,
    cores: u64,
    wall_seconds: f64,
    wall_seconds_low: f64,
    wall_seconds_high: f64,
    memory_bytes_per_thread: u64,
    store_bytes: u64,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let (kernel, threads) = (args.compute.kernel()?, args.compute.threads());
    let started = Instant::now();
    let share = match args.shard.share(&args.problem)? {
        Some(share) => share,
        None => {
            Share { plan: args.engine.plan(&args.problem.filtered(&args.filter)?, args.plan.options())?, span: None }
        }
    };
    let (units, Share { plan, span }) = (share.units()?, share);
    let (problem, count, shard) = (plan.problem(), units.end - units.start, span.map(|span| span.shard));
    check_engine(args.engine.engine(), &plan)?;
    let engine = plan.engine_for(0, kernel, args.engine.engine());
    let recheck_percent = args.recheck.percent(Answer::is_in_oeis(problem));
    let second_engine = cross_checker(&plan, engine).filter(|_| recheck_percent > 0.0);
    let crossed = second_engine.map_or(recheck_percent, |_| args.recheck.percent_by_other_engine(recheck_percent));
    let time = |engine, share| {
        sampling::estimate(
            &plan,
            units.clone(),
            kernel,
            engine,
            threads,
            args.budget.saturating_sub(started.elapsed()).mul_f64(share),
        )
    };
    let cross_check = second_engine.map(|engine| time(Some(engine), RECHECK_BUDGET_SHARE)).transpose()?;
    let estimate = time(args.engine.engine(), 1.0)?;
    let recount = cross_check.as_ref().unwrap_or(&estimate);

    let cores = args.cores.map_or(threads.get() as u64, NonZeroU64::get);
    let core = estimate.core_seconds;
    let wall = core.scaled(share_of_last_core(count, cores));
    let report = Report {
        n: problem.n(),
        method: plan.method(),
        scheme: plan.spec().scheme().to_owned(),
        engine,
        kernel,
        shard,
        units: count,
        units_sampled: estimate.units_sampled,
        thin_sample: estimate.is_thin,
        core_seconds: core.middle,
        core_seconds_low: core.low,
        core_seconds_high: core.high,
        recheck_percent,
        recheck_engine_percent: crossed,
        recheck_engine: second_engine.unwrap_or(engine),
        recheck_units_sampled: recount.units_sampled,
        recheck_core_seconds: (recount.core_seconds.middle * crossed + core.middle * (recheck_percent - crossed))
            / 100.0,
        cores,
        wall_seconds: wall.middle,
        wall_seconds_low: wall.low,
        wall_seconds_high: wall.high,
        memory_bytes_per_thread: plan.bytes_per_thread(),
        store_bytes: EMPTY_STORE_BYTES + count * STORE_BYTES_PER_UNIT,
    };
    if report.units_sampled == 0 {
        output::warn(
            "the sample is too thin: no unit was timed, so this is a guess for an ordinary server; raise --budget",
        );
    } else if report.thin_sample {
        output::warn(format_args!(
            "the sample is thin: only {} of {} units were timed; a larger --budget gives a firmer estimate",
            report.units_sampled, report.units
        ));
    }
    if args.json {
        return output::json(&report);
    }
    let range = |interval: Interval, show: fn(f64) -> String| match report.units_sampled {
        0 => format!("{} (a guess)", show(interval.middle)),
        _ => format!("{} (95%: {} to {})", show(interval.middle), show(interval.low), show(interval.high)),
    };
    let core_hours = match core.scaled(1.0 / 3600.0) {
        hours if hours.middle >= FEWEST_CORE_HOURS => range(hours, three_digits),
        _ => format!("under {FEWEST_CORE_HOURS}: {}", range(core, time_span)),
    };
    output::table(
        [
            ("problem", report.shard.as_ref().map_or(problem.to_string(), |shard| format!("{problem}, shard {shard}"))),
            ("method", format!("{}, {kernel} kernel, {engine} engine, scheme {}", report.method, report.scheme)),
            ("units", format!("{}, {} timed", report.units, report.units_sampled)),
            ("core-hours", core_hours),
            ("wall time", format!("{} on {}", range(wall, time_span), output::plural(cores, "core"))),
            ("memory", format!("up to {} for each thread", bytes(report.memory_bytes_per_thread))),
            ("store", format!("about {}", bytes(report.store_bytes))),
            ("rechecks", rechecks(&report)),
        ]
        .map(|(label, value)| [label.to_owned(), value]),
    )
}

/// The engine with which a cluster rechecks the units of `first`, if the plan has a second tuned one.
fn cross_checker(plan: &Plan, first: Engine) -> Option<Engine> {
    plan.engines(0).iter().copied().find(|&engine| engine != first && engine != Engine::Plain)
}

fn rechecks(report: &Report) -> String {
    let cost = match report.recheck_core_seconds {
        seconds if seconds / 3600.0 >= FEWEST_CORE_HOURS => format!("{} core-hours", three_digits(seconds / 3600.0)),
        seconds => format!("{} of core time", time_span(seconds)),
    };
    let (percent, crossed, engine) = (report.recheck_percent, report.recheck_engine_percent, report.recheck_engine);
    let how = if crossed < percent {
        format!(", {crossed}% with the {engine} engine,")
    } else {
        format!(" with the {engine} engine")
    };
    let overhead = 100.0 * report.recheck_core_seconds / report.core_seconds;
    let guess = if report.recheck_units_sampled == 0 { " (a guess)" } else { "" };
    format!("{percent}% of the units{how} add {cost}, or {overhead:.1}%{guess}")
}

/// As [`output::seconds`], down to the microseconds that a small board takes.
fn time_span(seconds: f64) -> String {
    if seconds < 0.01 { format!("{:.3}ms", seconds * 1e3) } else { output::seconds(seconds) }
}

/// The share of the work done by the core that finishes last. It is about one unit above an even share.
fn share_of_last_core(units: u64, cores: u64) -> f64 {
    let busy = cores.min(units) as f64;
    1.0 / busy + (1.0 - 1.0 / busy) / units as f64
}

fn three_digits(value: f64) -> String {
    let magnitude = if value > 0.0 { value.log10().floor() as i32 } else { 0 };
    let step = 10f64.powi(magnitude - 2);
    format!("{:.*}", (2 - magnitude).max(0) as usize, (value / step).round() * step)
}

fn bytes(count: u64) -> String {
    let scales = [("TB", 1e12), ("GB", 1e9), ("MB", 1e6)];
    let (unit, scale) = scales.into_iter().find(|&(_, scale)| count as f64 >= scale).unwrap_or(("kB", 1e3));
    format!("{:.0} {unit}", (count as f64 / scale).ceil())
}
