//! Parsers of single values. Clap adds the flag and the value to their messages.

use std::num::NonZeroUsize;
use std::time::Duration;

use nqueens_coordinator::RecheckShare;
use nqueens_lib::MAX_THREADS;
use nqueens_solver::MAX_N;

pub(crate) fn board_size(text: &str) -> Result<u32, String> {
    size_up_to(MAX_N, text)
}

pub(crate) fn size_up_to(most: u32, text: &str) -> Result<u32, String> {
    let n = text.trim().parse().ok().filter(|&n| n <= most);
    n.ok_or_else(|| format!("N must be a whole number from 0 to {most}"))
}

pub(crate) fn threads(text: &str) -> Result<NonZeroUsize, String> {
    let threads = text.parse().ok().filter(|threads: &NonZeroUsize| threads.get() <= MAX_THREADS);
    threads.ok_or_else(|| format!("the number of threads must be a whole number from 1 to {MAX_THREADS}"))
}

pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    // Much longer ones would overflow a clock.
    const LONGEST: Duration = Duration::from_secs(10 * 366 * 24 * 3600);
    match humantime::parse_duration(text) {
        Ok(duration) if duration.is_zero() || duration > LONGEST => {
            Err("a duration must be more than 0 and at most 10 years".to_owned())
        }
        Ok(duration) => Ok(duration),
        Err(_) => Err("a duration is a number and a unit, such as 500ms, 30s, 5m or 2h".to_owned()),
    }
}

pub(crate) fn percent(text: &str) -> Result<f64, String> {
    let percent = text.trim_end_matches('%').parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
    percent.ok_or_else(|| "a percentage is a number from 0 to 100".to_owned())
}

pub(crate) fn recheck_share(text: &str) -> Result<RecheckShare, String> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(RecheckShare::Auto);
    }
    percent(text).map(RecheckShare::Percent).map_err(|rule| format!("give auto or a percentage; {rule}"))
}

pub(crate) fn hex_mask(text: &str) -> Result<u64, String> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    u64::from_str_radix(digits, 16)
        .map_err(|_| "a mask is up to N bits in hexadecimal, such as 0x5a, where bit r stands for row r".to_owned())
}
