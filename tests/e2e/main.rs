//! The real binary, as users run it. One test program, because each one takes long to link.
#![cfg(unix)]

mod audit;
mod batch;
mod boards;
mod count;
mod daemons;
mod estimate;
mod evidence;
mod faults;
mod file_systems;
mod heatmap;
mod jobs;
mod limits;
mod man;
mod mistakes;
mod peers;
mod rechecks;
mod record;
mod record_cluster;
mod reports;
mod schemes;
mod security;
mod store;
mod support;
mod trust;
mod worker_log;
