//! From samples to an estimate and its interval.

use std::fmt;

use crate::Magnitude;

/// With fewer samples' worth, the spread that they show is itself too uncertain.
const FEWEST_EFFECTIVE: f64 = 30.0;

/// About how many solutions a board has.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Approximation {
    /// The mean of the samples.
    pub estimate: Magnitude,
    /// The 95% interval, low and high. `None` if too few samples found solutions.
    pub interval: Option<[Magnitude; 2]>,
    /// The board was small enough to search whole, so the estimate is its count.
    pub is_exact: bool,
    /// How many were drawn.
    pub samples: u64,
}

impl Approximation {
    /// Why it has no interval, if it has none.
    pub fn warning(&self) -> Option<String> {
        self.interval.is_none().then(|| {
            format!(
                "{} samples are too few for an interval, or too few of them found solutions, so the estimate may be \
                 far off; raise the budget",
                self.samples
            )
        })
    }
}

/// Such as `3.37464e20 (95%: 3.36932e20 to 3.37996e20)`.
impl fmt::Display for Approximation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.interval {
            _ if self.is_exact => write!(f, "{} (exact)", self.estimate),
            Some([low, high]) => write!(f, "{} (95%: {low} to {high})", self.estimate),
            None => write!(f, "{} (no interval)", self.estimate),
        }
    }
}

/// The sums of some samples.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    samples: u64,
    steps: u64,
    is_exact: bool,
    /// The logarithm of the largest sample, in units of which the two sums are kept.
    log_unit: f64,
    sum: f64,
    sum_of_squares: f64,
}

impl Default for Tally {
    fn default() -> Self {
        Self { samples: 0, steps: 0, is_exact: false, log_unit: f64::MIN, sum: 0.0, sum_of_squares: 0.0 }
    }
}

impl Tally {
    pub(crate) fn add(&mut self, log_count: f64, is_exact: bool, steps: u64) {
        self.merge(Self { samples: 1, steps, is_exact, log_unit: log_count, sum: 1.0, sum_of_squares: 1.0 });
    }

    pub fn merge(&mut self, other: Self) {
        let log_unit = self.log_unit.max(other.log_unit);
        let [own, others] = [self.log_unit, other.log_unit].map(|old| (old - log_unit).exp());
        *self = Self {
            samples: self.samples + other.samples,
            steps: self.steps + other.steps,
            is_exact: self.is_exact || other.is_exact,
            log_unit,
            sum: self.sum * own + other.sum * others,
            sum_of_squares: self.sum_of_squares * own * own + other.sum_of_squares * others * others,
        };
    }

    /// Whether more samples would all be the same.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// How many such samples a slow core draws in that time. It is the same on every machine.
    pub fn samples_in(&self, seconds: f64) -> u64 {
        const SECONDS_PER_STEP: f64 = 3e-9;
        const STEPS_TO_START: f64 = 500.0;
        (seconds / SECONDS_PER_STEP / (STEPS_TO_START + self.steps as f64 / self.samples.max(1) as f64)) as u64
    }

    /// How many equal samples would carry the sum. It is small if a few lucky ones do.
    pub(crate) fn effective(&self) -> f64 {
        if self.sum > 0.0 { self.sum * self.sum / self.sum_of_squares } else { 0.0 }
    }

    /// The standard error, as a share of the estimate.
    pub(crate) fn error(&self) -> Option<f64> {
        let (effective, samples) = (self.effective(), self.samples as f64);
        let error = || ((samples / effective - 1.0).max(0.0) / (samples - 1.0)).sqrt();
        if self.is_exact { Some(0.0) } else { (effective >= FEWEST_EFFECTIVE).then(error) }
    }

    pub fn approximation(&self) -> Approximation {
        let log_mean = self.log_unit + (self.sum / self.samples.max(1) as f64).ln();
        // Student's quantile, nearly. Samples lean to the high side, so the interval is even in logarithms.
        let quantile = 1.96 + 2.5 / self.effective().max(FEWEST_EFFECTIVE);
        let interval = self.error().map(|error| [-1.0, 1.0].map(|side| Magnitude(log_mean + side * quantile * error)));
        Approximation { estimate: Magnitude(log_mean), interval, is_exact: self.is_exact, samples: self.samples }
    }
}
