//! Throughput over time, in constant memory: the last minutes finely, and the last week coarsely.

use std::collections::VecDeque;
use std::time::Duration;

use serde::Serialize;

pub(super) const SAMPLE_INTERVAL: Duration = Duration::from_secs(2);
const POINTS_PER_SERIES: usize = 300;
/// Ten minutes, six hours and a week, in the order of the page's buttons.
const SPAN_SECONDS: [u64; 3] = [600, 6 * 3600, 7 * 86_400];

#[derive(Clone, Serialize)]
pub(super) struct History([Series; SPAN_SECONDS.len()]);

impl Default for History {
    fn default() -> Self {
        Self(SPAN_SECONDS.map(|span_seconds| Series { span_seconds, points: VecDeque::new(), last: None }))
    }
}

impl History {
    /// Notes that `units_done` units had been counted in all after `uptime`.
    pub(super) fn record(&mut self, uptime: Duration, units_done: u64) {
        for series in &mut self.0 {
            series.record(Sample { uptime, units_done });
        }
    }
}

#[derive(Clone, Copy)]
struct Sample {
    uptime: Duration,
    units_done: u64,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Series {
    span_seconds: u64,
    /// The uptime in seconds, and the mean units a second since the point before.
    points: VecDeque<(u64, f32)>,
    #[serde(skip)]
    last: Option<Sample>,
}

impl Series {
    fn record(&mut self, sample: Sample) {
        let last = *self.last.get_or_insert(sample);
        let elapsed = sample.uptime.saturating_sub(last.uptime);
        let step = Duration::from_secs(self.span_seconds) / POINTS_PER_SERIES as u32;
        // Samples jitter, and one that comes a moment early must not be passed over.
        if elapsed + SAMPLE_INTERVAL / 2 < step {
            return;
        }
        if self.points.len() == POINTS_PER_SERIES {
            self.points.pop_front();
        }
        let rate = sample.units_done.saturating_sub(last.units_done) as f32 / elapsed.as_secs_f32();
        self.points.push_back((sample.uptime.as_secs(), rate));
        self.last = Some(sample);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_each_span_at_its_mean_rate() {
        let mut history = History::default();
        let end = 8 * 86_400;
        for second in (0..=end).step_by(2) {
            history.record(Duration::from_secs(second), second * 50);
        }
        for series in &history.0 {
            assert_eq!(series.points.len(), POINTS_PER_SERIES);
            assert!((end - series.points[0].0).abs_diff(series.span_seconds) <= series.span_seconds / 100);
            assert!(series.points.iter().all(|&(_, rate)| rate == 50.0));
        }
    }

    #[test]
    fn early_and_late_samples_give_true_rates() {
        let mut history = History::default();
        for (millis, units_done) in [(0, 0), (1_500, 15), (11_500, 215)] {
            history.record(Duration::from_millis(millis), units_done);
        }
        assert_eq!(history.0[0].points, [(1, 10.0), (11, 20.0)]);
        assert!(history.0[1].points.is_empty());
    }
}
