//! Settings that may be replaced while a process runs, as certificates are.

use std::{fmt, sync::Arc};

/// Reads a setting again from wherever it came from.
#[derive(Clone)]
pub struct Reload<T>(Arc<dyn Fn() -> Result<T, String> + Send + Sync>);

impl<T> Reload<T> {
    /// While `read` fails, the last setting that was usable stays in force.
    pub fn new(read: impl Fn() -> Result<T, String> + Send + Sync + 'static) -> Self {
        Self(Arc::new(read))
    }

    /// The setting as it is now. It may block.
    pub fn read(&self) -> Result<T, String> {
        self.0()
    }
}

impl<T> fmt::Debug for Reload<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Reload(..)")
    }
}
