//! What a coordinator refuses to go beyond. The limits on a worker's messages are in `work.proto`.

pub(crate) const MAX_OPEN_JOBS: usize = 1000;
/// More units than this must cost at least `TINY_UNIT_COST` each, which is about a tenth of a millisecond.
pub(crate) const MAX_TINY_UNITS: u64 = 1 << 24;
pub(crate) const TINY_UNIT_COST: u128 = 100;
pub(crate) const MAX_UNIT_RANGES: usize = 2048;
pub(crate) const MAX_WATCHERS: usize = 4096;
pub(crate) const MAX_EXPORTS: usize = 16;
pub(crate) const MAX_WORKERS: usize = 20_000;
/// Fewer if the process may not open so many files.
pub(crate) const MAX_CONNECTIONS: usize = 25_000;
/// Above `MAX_WATCHERS`, so that one watcher too many is refused and not left waiting.
pub(crate) const MAX_CALLS_PER_CONNECTION: u32 = 5000;
pub(crate) const MAX_CLIENT_MESSAGE_BYTES: usize = 64 << 10;
pub(crate) const MAX_WORKER_MESSAGE_BYTES: usize = 4 << 20;
pub(crate) const DEFAULT_PAGE_SIZE: usize = 100;
pub(crate) const MAX_PAGE_SIZE: usize = 1000;
/// Half of what a default gRPC client accepts.
pub(crate) const MAX_PAGE_BYTES: usize = 2 << 20;
