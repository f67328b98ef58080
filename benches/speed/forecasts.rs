//! How close the product's forecasts come to what then happens.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::runs::{Cluster, count, nqueens};

fn json(text: &str) -> Value {
    serde_json::from_str(text).expect("--json prints JSON")
}

pub(crate) fn estimate() {
    for n in 18..=22 {
        let report = json(&nqueens(&format!("estimate {n} --json")).output);
        let [low, middle, high] =
            ["wallSecondsLow", "wallSeconds", "wallSecondsHigh"].map(|name| report[name].as_f64().expect("a time"));
        let real = count(&n.to_string()).seconds;
        let error = 100.0 * (middle / real - 1.0);
        println!("N={n}: estimated {middle:.2} s ({low:.2} to {high:.2}), took {real:.2} s, {error:+.1}%");
    }
}

pub(crate) fn engines() {
    for n in 24..=30 {
        let schemes = ["checkerboard/1", "checkerboard/2", "checkerboard/3"];
        for scheme in &schemes[..if n % 2 == 0 { 3 } else { 2 }] {
            let report =
                json(&nqueens(&format!("estimate {n} --scheme {scheme} --threads 1 --budget 60s --json")).output);
            let hours = ["coreSecondsLow", "coreSeconds", "coreSecondsHigh"]
                .map(|name| report[name].as_f64().expect("a time") / 3600.0);
            println!("N={n}, {scheme}: {hours:.1?} core-hours");
        }
    }
}

pub(crate) fn eta() {
    let cluster = Cluster::start(2);
    let client = |args: &str| nqueens(&format!("{args} --coordinator {}", cluster.address)).output;
    let (id, started) = (client("submit 21"), Instant::now());
    // When each ETA was read, the percent then, and the ETA.
    let mut forecasts = Vec::new();
    loop {
        let job = json(&client(&format!("status {id} --json")));
        let percent = job["percent"].as_f64().unwrap_or(0.0);
        match job["etaSeconds"].as_f64() {
            _ if job["state"] != "JOB_STATE_RUNNING" => break,
            Some(eta) => forecasts.push((started.elapsed().as_secs_f64(), percent, eta)),
            None => {}
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    let end = started.elapsed().as_secs_f64();
    println!("N=21 on two workers: {end:.1} s");
    for tenth in 1..10 {
        let (at, percent, eta) = forecasts.iter().find(|forecast| forecast.1 >= 10.0 * tenth as f64).expect("an ETA");
        println!(
            "  at {percent:2.0}%: ETA {eta:.1} s, took {:.1} s, {:+.1}%",
            end - at,
            100.0 * (eta / (end - at) - 1.0)
        );
    }
}
