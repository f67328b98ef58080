//! Logs on stderr, as text or as JSON Lines.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::SystemTime;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

use crate::output;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

#[derive(clap::Args)]
pub(crate) struct LogArgs {
    /// How log lines are written to stderr. RUST_LOG sets their level
    #[arg(long, env = "NQUEENS_LOG_FORMAT", value_name = "FORMAT", default_value = "text", ignore_case = true)]
    pub log_format: LogFormat,
}

static FORMAT: OnceLock<LogFormat> = OnceLock::new();

/// Starts logging at `level`, unless `RUST_LOG` says otherwise.
pub(crate) fn start(format: LogFormat, level: LevelFilter) {
    FORMAT.get_or_init(|| format);
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let logs = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::builder().with_default_directive(level.into()).from_env_lossy())
        .with_writer(io::stderr)
        // A failed write would be reported on stderr, and panic there.
        .log_internal_errors(false);
    match format {
        LogFormat::Text => logs.with_ansi(colour).with_target(false).init(),
        LogFormat::Json => logs.with_ansi(false).json().flatten_event(true).init(),
    }
}

/// Prints the error that ends the process, in the format of the logs and whatever their level.
pub(crate) fn last_error(message: &str) {
    if FORMAT.get() == Some(&LogFormat::Json) {
        let timestamp = humantime::format_rfc3339_micros(SystemTime::now()).to_string();
        output::note(serde_json::json!({ "timestamp": timestamp, "level": "ERROR", "message": message }));
    } else {
        output::note(format_args!("error: {message}"));
    }
}
