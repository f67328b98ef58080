//! The real binary, as users run it. One test program, because each one takes long to link.
#![cfg(unix)]

mod approximate;
mod audit;
mod batch;
mod boards;
mod count;
mod daemons;
mod describe;
mod estimate;
mod evidence;
mod faults;
mod file_systems;
mod find;
mod heatmap;
mod jobs;
mod limits;
mod man;
mod mistakes;
mod peers;
mod provenance;
mod rechecks;
mod record;
mod record_cluster;
mod reports;
mod schemes;
mod security;
mod sequences;
mod store;
mod support;
mod trust;
mod worker_log;
