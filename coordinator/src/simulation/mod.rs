//! A cluster on a virtual clock: the real scheduler, the real worker session and the real wire messages, with a
//! make-believe network, disk and solver. A seed fixes a whole run.

mod disk;
mod files;
mod fleet;
mod oracle;
mod process;
mod scenarios;
mod storm;
mod trust;
mod workload;
mod world;

pub(crate) use self::{
    disk::Disk,
    process::hello,
    workload::{Workload, ms, plan_of, secs},
};
