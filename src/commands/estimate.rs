//! `nqueens estimate`: what a count will cost, from a timed sample of its units.

use std::num::NonZeroU64;
use std::time::{Duration, Instant};

use nqueens_solver::{Kernel, Method, Plan};
use serde::Serialize;

use crate::args::{ComputeArgs, MethodArgs, ProblemArgs, values};
use crate::exit::OrBadInput;
use crate::output;
use crate::sampling::{self, Interval};

const EXAMPLES: &str = "\
The figures are for cores like this machine's, all of them busy. A cluster adds its rechecks, 2% by default.

Examples:
  nqueens estimate 24
  nqueens estimate 28 --cores 2000 --budget 1m
  nqueens estimate --board puzzle.txt --json";

/// A store's size with no results, and what each result adds in the `load` example.
const EMPTY_STORE_BYTES: u64 = 33_000;
const STORE_BYTES_PER_UNIT: u64 = 17;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    problem: ProblemArgs,

    #[command(flatten)]
    method: MethodArgs,

    #[command(flatten)]
    compute: ComputeArgs,

    /// How long to spend on timing units
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = values::duration)]
    budget: Duration,

    /// Give the wall time on this many cores [default: the threads]
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    cores: Option<NonZeroU64>,

    /// Print the estimate as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    n: u32,
    method: Method,
    kernel: Kernel,
    units: u64,
    units_sampled: u64,
    thin_sample: bool,
    core_seconds: f64,
    core_seconds_low: f64,
    core_seconds_high: f64,
    cores: u64,
    wall_seconds: f64,
    wall_seconds_low: f64,
    wall_seconds_high: f64,
    memory_bytes_per_thread: u64,
    store_bytes: u64,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let problem = args.problem.problem()?;
    let (kernel, threads) = (args.compute.kernel()?, args.compute.threads());
    let started = Instant::now();
    let plan = Plan::new(&problem, &args.method.options()).or_bad_input()?;
    let estimate = sampling::estimate(&plan, kernel, None, threads, args.budget.saturating_sub(started.elapsed()))?;

    let cores = args.cores.map_or(threads.get() as u64, NonZeroU64::get);
    let core = estimate.core_seconds;
    let wall = core.scaled(share_of_last_core(plan.units(), cores));
    let report = Report {
        n: problem.n(),
        method: plan.method(),
        kernel,
        units: plan.units(),
        units_sampled: estimate.units_sampled,
        thin_sample: estimate.is_thin,
        core_seconds: core.middle,
        core_seconds_low: core.low,
        core_seconds_high: core.high,
        cores,
        wall_seconds: wall.middle,
        wall_seconds_low: wall.low,
        wall_seconds_high: wall.high,
        memory_bytes_per_thread: plan.bytes_per_thread(),
        store_bytes: EMPTY_STORE_BYTES + plan.units() * STORE_BYTES_PER_UNIT,
    };
    if report.thin_sample {
        output::warn(format_args!(
            "the sample is thin: only {} of {} units were timed; a larger --budget gives a firmer estimate",
            report.units_sampled, report.units
        ));
    }
    if args.json {
        return output::json(&report);
    }
    let range = |interval: Interval, show: fn(f64) -> String| {
        format!("{} (95%: {} to {})", show(interval.middle), show(interval.low), show(interval.high))
    };
    output::table(
        [
            ("problem", problem.to_string()),
            ("method", format!("{}, {kernel} kernel", report.method)),
            ("units", format!("{}, {} timed", report.units, report.units_sampled)),
            ("core-hours", range(core.scaled(1.0 / 3600.0), three_digits)),
            (
                "wall time",
                format!("{} on {cores} core{}", range(wall, output::seconds), if cores == 1 { "" } else { "s" }),
            ),
            ("memory", format!("up to {} for each thread", bytes(report.memory_bytes_per_thread))),
            ("store", format!("about {}", bytes(report.store_bytes))),
        ]
        .map(|(label, value)| [label.to_owned(), value]),
    )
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
