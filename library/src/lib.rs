//! N-queens on this machine: boards as people have them, counted on all cores.

pub mod board;
mod pool;
pub mod text;
mod warnings;

pub use pool::{Counted, MAX_THREADS, Pool, PoolError, default_threads};
#[doc(hidden)]
pub use pool::{Outcome, Supply};
pub use warnings::warnings;
