//! The one check between releases. An older coordinator would drop what it does not know, and count something else.

use semver::Version;

/// That of this build.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The metadata in which a coordinator tells a worker its version.
pub const VERSION_KEY: &str = "nqueens-version";
/// The version of every coordinator that tells none.
const SILENT_VERSION: &str = "0.1.0";

/// Refuses a coordinator that is older than this build. The error is ready to show.
pub fn check_coordinator(version: Option<&str>) -> Result<(), String> {
    let theirs = version.unwrap_or(SILENT_VERSION);
    if Version::parse(theirs).ok() >= Version::parse(VERSION).ok() {
        return Ok(());
    }
    Err(format!(
        "the coordinator is too old: it is nqueens {theirs:.40}, and this is {VERSION}; \
         upgrade the coordinator first, then the workers"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_version_and_later_ones_pass() {
        let versions = [None, Some(""), Some("0.1.0"), Some(VERSION), Some("10.0.0")];
        assert_eq!(versions.map(|version| check_coordinator(version).is_ok()), [false, false, false, true, true]);
    }
}
