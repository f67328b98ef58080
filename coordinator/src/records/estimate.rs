//! The running estimate of a job's total.
//!
//! Plans number their units in a shuffled order, so the finished ones are a simple random sample. This is the ratio
//! estimator for such a sample: the units left are taken to hold as many solutions for their cost as those seen.

/// Below this, the normal approximation behind the interval is too poor to show.
const FEWEST_UNITS: f64 = 50.0;
/// The 97.5th percentile of Student's t at that size.
const T_95: f64 = 2.01;

/// Sums over the sampled units' costs and subtotals.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Regression {
    pub units: f64,
    pub cost: f64,
    pub subtotal: f64,
    pub cost_squared: f64,
    pub subtotal_squared: f64,
    pub product: f64,
}

/// A value and half the width of its 95% interval.
pub(crate) struct Extrapolation {
    pub value: f64,
    pub margin: f64,
}

impl Regression {
    pub(crate) fn add(&mut self, cost: u64, subtotal: u128) {
        let (cost, subtotal) = (cost as f64, subtotal as f64);
        self.units += 1.0;
        self.cost += cost;
        self.subtotal += subtotal;
        self.cost_squared += cost * cost;
        self.subtotal_squared += subtotal * subtotal;
        self.product += cost * subtotal;
    }

    /// The solutions in the units that are not done.
    pub(crate) fn extrapolate(&self, units_left: u64, cost_left: u128) -> Option<Extrapolation> {
        // A sample of nothing but zeros would claim an interval of no width.
        if self.units < FEWEST_UNITS || self.subtotal == 0.0 {
            return None;
        }
        let (left, ratio) = (units_left as f64, self.subtotal / self.cost);
        let residuals = self.subtotal_squared - 2.0 * ratio * self.product + ratio * ratio * self.cost_squared;
        let variance = residuals.max(0.0) / (self.units - 1.0);
        // The units left scatter around the ratio, and the ratio itself is uncertain.
        let margin = T_95 * (variance * (left + left * left / self.units)).sqrt();
        Some(Extrapolation { value: ratio * cost_left as f64, margin })
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn the_interval_holds_the_truth_about_95_times_in_100() {
        let mut rng = SmallRng::seed_from_u64(1);
        let hits = (0..400).filter(|_| {
            let mut unit = |_| {
                let cost = rng.random_range(1..100u64);
                (cost, u128::from(cost * rng.random_range(0..1000)))
            };
            let units: Vec<(u64, u128)> = (0..400).map(&mut unit).collect();
            let (seen, left) = units.split_at(100);
            let mut regression = Regression::default();
            seen.iter().for_each(|&(cost, subtotal)| regression.add(cost, subtotal));
            let guess = regression.extrapolate(300, left.iter().map(|&(cost, _)| u128::from(cost)).sum()).unwrap();
            (guess.value - left.iter().map(|&(_, subtotal)| subtotal as f64).sum::<f64>()).abs() <= guess.margin
        });
        let hits = hits.count();
        assert!((366..=393).contains(&hits), "{hits} of 400");
    }
}
