//! What a worker says of its own work: how much it has counted, and how much CPU its threads really get.

use std::{convert::Infallible, time::Duration};

use cpu_time::ProcessTime;
use tokio::time::sleep;
use tracing::{info, warn};

use crate::shared_session::SharedSession;

const CPU_INTERVAL: Duration = Duration::from_secs(2);
/// With less busy time than this, a share of it is mostly noise.
const SHORTEST_BUSY_TIME: Duration = Duration::from_millis(500);
/// Two threads to a CPU get 50%.
const STARVED_BELOW_PERCENT: u32 = 60;
/// One interval may be another program's burst.
const STARVED_INTERVALS: u32 = 2;
const WARNING_INTERVAL: Duration = Duration::from_secs(600);

/// The work done up to a moment, or between two.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub(crate) units: u64,
    wall: Duration,
    /// The time that threads held a unit, whether or not they had a CPU.
    busy: Duration,
    /// That of the whole process, which is nearly all the solver threads'.
    cpu: Option<Duration>,
}

impl Usage {
    pub(crate) fn now(shared: &SharedSession) -> Self {
        let cpu = ProcessTime::try_now().ok().map(|time| time.as_duration());
        shared.update(|session, wall| Self { units: session.units_counted(), wall, busy: session.busy_time(wall), cpu })
    }

    pub(crate) fn since(self, earlier: Self) -> Self {
        Self {
            units: self.units - earlier.units,
            wall: self.wall - earlier.wall,
            busy: self.busy.saturating_sub(earlier.busy),
            cpu: self.cpu.zip(earlier.cpu).map(|(now, then)| now.saturating_sub(then)),
        }
    }

    pub(crate) fn cpu_percent(self) -> Option<u32> {
        let cpu = self.cpu.filter(|_| self.busy >= SHORTEST_BUSY_TIME)?;
        Some((100.0 * cpu.div_duration_f64(self.busy)).round().min(100.0) as u32)
    }

    pub(crate) fn core_seconds(self) -> f64 {
        hundredths(self.cpu.unwrap_or_default().min(self.busy).as_secs_f64())
    }

    pub(crate) fn wall_seconds(self) -> f64 {
        hundredths(self.wall.as_secs_f64())
    }
}

fn hundredths(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

/// Logs a line for each interval in which the worker had work.
pub(crate) async fn log(shared: &SharedSession, interval: Duration) -> Infallible {
    let mut last = Usage::now(shared);
    loop {
        sleep(interval).await;
        let total = Usage::now(shared);
        let lately = total.since(std::mem::replace(&mut last, total));
        if !lately.busy.is_zero() {
            info!(
                units = total.units,
                units_per_second = hundredths(lately.units as f64 / lately.wall.as_secs_f64()),
                busy_threads = hundredths(lately.busy.div_duration_f64(lately.wall)),
                cpu_percent = lately.cpu_percent(),
                "worker progress"
            );
        }
    }
}

/// Keeps the share of CPU in the session's reports up to date, and warns when it is far too small.
pub(crate) async fn watch_cpu(shared: &SharedSession, threads: usize) -> Infallible {
    let (mut last, mut alarm) = (Usage::now(shared), StarvationAlarm::default());
    loop {
        sleep(CPU_INTERVAL).await;
        let total = Usage::now(shared);
        let cpu_percent = total.since(std::mem::replace(&mut last, total)).cpu_percent();
        shared.update(|session, _| session.set_cpu_percent(cpu_percent));
        if alarm.is_due(cpu_percent, total.wall) {
            warn!(
                cpu_percent,
                threads,
                "this worker gets far less CPU than it has threads; lower --threads, or run less else on its machine"
            );
        }
    }
}

#[derive(Default)]
struct StarvationAlarm {
    starved_intervals: u32,
    quiet_until: Duration,
}

impl StarvationAlarm {
    fn is_due(&mut self, cpu_percent: Option<u32>, now: Duration) -> bool {
        let is_starved = cpu_percent.is_some_and(|percent| percent < STARVED_BELOW_PERCENT);
        self.starved_intervals = if is_starved { self.starved_intervals + 1 } else { 0 };
        let is_due = self.starved_intervals >= STARVED_INTERVALS && now >= self.quiet_until;
        if is_due {
            self.quiet_until = now + WARNING_INTERVAL;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_share_of_cpu_is_that_of_the_busy_time() {
        let usage = |busy, cpu| {
            let [wall, busy, cpu] = [2000, busy, cpu].map(Duration::from_millis);
            Usage { units: 0, wall, busy, cpu: Some(cpu) }.cpu_percent()
        };
        assert_eq!([usage(6000, 2000), usage(1000, 1010), usage(10, 1)], [Some(33), Some(100), None]);
    }

    #[test]
    fn only_lasting_starvation_is_warned_of_and_not_often() {
        let mut alarm = StarvationAlarm::default();
        let mut is_due = |seconds, percent| alarm.is_due(percent, Duration::from_secs(seconds));
        let early = [(2, Some(30)), (4, Some(95)), (6, Some(30)), (8, None), (10, Some(30))];
        assert!(!early.into_iter().any(|(seconds, percent)| is_due(seconds, percent)));
        assert_eq!([12, 14, 612].map(|seconds| is_due(seconds, Some(30))), [true, false, true]);
    }
}
