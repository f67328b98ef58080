//! Calls to a coordinator, for the command line and for Python. Its API serves those two, and is not stable.
//!
//! Errors are ready to show. One that is the caller's fault holds a [`BadInput`].

mod call;
pub mod credentials;
mod error;
pub mod job_id;
pub mod outcome;
mod submit;
mod watch;

pub use call::{Client, block_on, connect, error, reply};
pub use error::BadInput;
pub use submit::submit;
pub use watch::{News, Watch};
