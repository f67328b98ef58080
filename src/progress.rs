//! The progress bar. It shows only on a terminal, and only once the work has proved slow.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output;

const QUIET_START: Duration = Duration::from_millis(400);
const STEPS: u64 = 10_000;

/// Clears itself when dropped.
pub(crate) struct Progress {
    started: Instant,
    /// The share that was done before the start, which says nothing about the speed.
    head_start: f64,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub(crate) fn start(head_start: f64) -> Progress {
        Progress { started: Instant::now(), head_start, bar: None }
    }

    /// Shows the share of the work that is done, with an ETA from the speed since the start.
    pub(crate) fn advance(&mut self, share: f64, units_done: u64, units: u64) {
        let remaining = self.started.elapsed().as_secs_f64() * (1.0 - share) / (share - self.head_start);
        self.show(share, format!("{units_done}/{units} units, ETA {}", output::seconds(remaining)));
    }

    pub(crate) fn show(&mut self, share: f64, detail: String) {
        if self.started.elapsed() < QUIET_START {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{wide_bar:.cyan/dim} {msg}").expect("the template is valid");
            ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.set_position((share * STEPS as f64) as u64);
        bar.set_message(format!("{:.1}%, {detail}", share * 100.0));
    }

    /// Prints a warning without tearing the bar.
    pub(crate) fn warn(&self, text: impl std::fmt::Display) {
        match &self.bar {
            Some(bar) => bar.suspend(|| output::warn(text)),
            None => output::warn(text),
        }
    }
}
