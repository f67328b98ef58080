//! Times the release binary beside its baselines: `cargo bench --bench speed -- [SUITE]...`
//!
//! Machines are noisy, so each figure is a ratio of runs that take turns. Every count is compared with its baseline's.

mod forecasts;
mod runs;
mod textbook;

use std::process::ExitCode;

use nqueens_solver::{Kernel, Problem, Square};
use rand::{Rng, SeedableRng, rngs::StdRng};
use runs::{Cluster, Run, count, median, nqueens, race};

const SUITES: [(&str, fn(), &str); 9] = [
    ("prefix", prefix, "N=17 beside a textbook search; 1 minute"),
    ("checkerboard", checkerboard, "N=18 and one row set of N=26 beside the plain kernel; 2 minutes"),
    ("engines", forecasts::engines, "estimates of each checkerboard scheme for N=24 to 30; 18 minutes"),
    ("threads", threads, "two threads beside one; 1 minute"),
    ("cluster", cluster, "two workers on loopback beside two local threads; 3 minutes"),
    ("boards", boards, "given queens and distinct solutions beside the empty board; 2 minutes"),
    ("blocked", blocked, "N=18 with ten blocked squares beside a textbook search; 5 minutes"),
    ("estimate", forecasts::estimate, "estimates of N=18 to 22 beside real counts; 5 minutes"),
    ("eta", forecasts::eta, "the ETA of N=21 on two workers beside the time that it took; 1 minute"),
];

fn main() -> ExitCode {
    let names: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    if names.is_empty() || names.iter().any(|name| SUITES.iter().all(|suite| suite.0 != name)) {
        eprintln!("usage: cargo bench --bench speed -- SUITE...");
        SUITES.iter().for_each(|(name, _, about)| eprintln!("  {name:13} {about}"));
        return if names.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(2) };
    }
    SUITES.iter().filter(|suite| names.iter().any(|name| name == suite.0)).for_each(|(_, run, _)| run());
    ExitCode::SUCCESS
}

/// Each tuned kernel on one thread, beside a baseline that is too slow to repeat.
fn beside(baseline_name: &str, baseline: &Run, args: &str) {
    println!("count {args}: {baseline_name} {:.2} s", baseline.seconds);
    for kernel in Kernel::ALL.iter().filter(|&&kernel| kernel != Kernel::Plain && kernel.is_supported()) {
        let runs = [(); 3].map(|()| count(&format!("{args} --kernel {kernel} --threads 1")));
        runs.iter().for_each(|run| assert_eq!(run.output, baseline.output, "{kernel} differs from {baseline_name}"));
        let seconds = median(runs.map(|run| run.seconds).to_vec());
        println!("  {kernel:9} {seconds:7.3} s {:6.1}x", baseline.seconds / seconds);
    }
}

fn prefix() {
    beside("textbook", &Run::of(|| textbook::count(17, &[]).to_string()), "17 --method prefix");
}

fn checkerboard() {
    for args in ["18 --method checkerboard", "26 --method checkerboard --white-rows 1b6499b"] {
        beside("plain", &count(&format!("{args} --kernel plain --threads 1")), args);
    }
}

fn threads() {
    for args in ["18 --method prefix", "20 --scheme checkerboard/1", "20 --scheme checkerboard/3"] {
        let on = |threads| count(&format!("{args} --threads {threads}"));
        let (one, two) = race(3, || on(1), || on(2));
        assert_eq!(one.output, two.output);
        println!(
            "count {args}: one thread {:.2} s, two {:.2} s, {:.2}x",
            one.seconds,
            two.seconds,
            one.seconds / two.seconds
        );
    }
}

fn cluster() {
    let cluster = Cluster::start(2);
    for args in ["19 --method prefix", "21 --method checkerboard"] {
        let submit = || nqueens(&format!("submit {args} --wait --coordinator {}", cluster.address));
        let (local, remote) = race(3, || count(&format!("{args} --threads 2")), submit);
        assert_eq!(local.output, remote.output);
        println!(
            "{args}: local {:.2} s, cluster {:.2} s, {:.3}x the time",
            local.seconds,
            remote.seconds,
            remote.seconds / local.seconds
        );
    }
}

fn boards() {
    for (rounds, empty, other) in [
        (9, "18", "--distinct"),
        (3, "19", "--distinct"),
        (1, "20", "--queen a1"),
        (1, "20", "--queen f14"),
        (1, "20", "--queen b20"),
    ] {
        let (plain, asked) =
            race(rounds, || count(&format!("{empty} --threads 1")), || count(&format!("{empty} {other} --threads 1")));
        println!(
            "count {empty} {other}: {:.3} s, {:.2}x the time of the empty board",
            asked.seconds,
            asked.seconds / plain.seconds
        );
    }
    let mut random = StdRng::seed_from_u64(1850);
    let mut time_random_board = |_| {
        let mut board = Problem::new(32).expect("32 is allowed");
        while board.queens().len() < 14 {
            let with_one_more = board.clone().with_queen(random_square(32, &mut random)).expect("it is on the board");
            if with_one_more.attacking_pair().is_none() {
                board = with_one_more;
            }
        }
        count(&format!("32 --threads 1{}", flags("queen", &board.queens(), 32))).seconds
    };
    let seconds: Vec<f64> = (0..41).map(&mut time_random_board).collect();
    let slowest = seconds.iter().copied().fold(0.0, f64::max);
    println!("41 boards of N=32 with 14 queens given: median {:.3} s, slowest {slowest:.3} s", median(seconds));
}

fn blocked() {
    let (mut random, mut squares) = (StdRng::seed_from_u64(1850), std::collections::BTreeSet::new());
    while squares.len() < 10 {
        squares.insert(random_square(18, &mut random));
    }
    let squares: Vec<Square> = squares.into_iter().collect();
    beside(
        "textbook",
        &Run::of(|| textbook::count(18, &squares).to_string()),
        &format!("18{}", flags("block", &squares, 18)),
    );
}

fn random_square(n: u32, random: &mut StdRng) -> Square {
    Square { row: random.random_range(0..n), column: random.random_range(0..n) }
}

fn flags(flag: &str, squares: &[Square], n: u32) -> String {
    squares.iter().map(|square| format!(" --{flag} {}", square.name(n))).collect()
}
