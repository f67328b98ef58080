//! Numbers beyond the range of `f64`.

use std::fmt;

/// Below this, a count is shown in full.
const SHOWN_WHOLE: f64 = 1e9;

/// A number of solutions, which may have thousands of digits, of which the first few are known.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Magnitude(pub(crate) f64);

impl Magnitude {
    /// Its decimal logarithm: minus infinity for 0.
    pub fn log10(self) -> f64 {
        self.0 / std::f64::consts::LN_10
    }

    /// Infinite from about N = 205.
    pub fn to_f64(self) -> f64 {
        self.0.exp()
    }

    /// The nearest whole number in decimal, with zeros after the ninth digit.
    pub fn digits(self) -> String {
        let zeros = (self.log10().floor() - 8.0).max(0.0);
        format!("{:.0}{}", 10f64.powf(self.log10() - zeros), "0".repeat(zeros as usize))
    }
}

/// Such as `14200`, or `2.34908e17`.
impl fmt::Display for Magnitude {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.digits();
        if self.to_f64() < SHOWN_WHOLE {
            return f.write_str(&digits);
        }
        write!(f, "{}.{}e{}", &digits[..1], &digits[1..6], digits.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_size_is_shown() {
        let shown =
            [0.0, 1.0, 14_200.0, 999_999_999.9, 1e12, 2.349_087e17].map(|it: f64| Magnitude(it.ln()).to_string());
        assert_eq!(shown, ["0", "1", "14200", "1000000000", "1.00000e12", "2.34908e17"]);
        let huge = Magnitude(1724.5 * std::f64::consts::LN_10);
        assert_eq!((huge.to_string().as_str(), huge.digits().len()), ("3.16227e1724", 1725));
    }
}
