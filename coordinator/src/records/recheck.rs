//! How much of a job is counted twice.

/// Enough to catch a machine or an engine that is often wrong, at little cost.
const SAMPLE_PERCENT: f64 = 2.0;

/// The share of a job's units that a second worker recounts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum RecheckShare {
    /// Every unit, unless OEIS has the total, and then 2%.
    #[default]
    Auto,
    Percent(f64),
}

impl RecheckShare {
    pub fn percent(self, is_in_oeis: bool) -> f64 {
        match self {
            Self::Auto if is_in_oeis => SAMPLE_PERCENT,
            Self::Auto => 100.0,
            Self::Percent(percent) => percent,
        }
    }

    /// The share of all units that is recounted by a second engine, if there is one, when `percent` are rechecked.
    ///
    /// That engine is several times slower, so by default it does not get them all.
    pub fn percent_by_other_engine(self, percent: f64) -> f64 {
        if self == Self::Auto && percent >= 100.0 { SAMPLE_PERCENT } else { percent }
    }

    pub(crate) fn check(self) -> Result<(), String> {
        match self {
            Self::Percent(percent) if !(0.0..=100.0).contains(&percent) => {
                Err(format!("the share to recheck must be 0 to 100 percent, not {percent}"))
            }
            _ => Ok(()),
        }
    }
}
