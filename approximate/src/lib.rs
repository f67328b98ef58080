//! Approximate counts, by sampling the search tree. The API serves the other crates; `nqueens-lib` has the public one.
//!
//! A *sample* is one unbiased estimate of the count, and many of them give an interval.
//!
//! ```text
//!     check                    holds a total against a few samples
//!     sampler   tally          draws them; makes an estimate and an interval of them
//!     opening                  above N = 32, places all but the last 32 queens
//!     turned                   samples the symmetric solutions, for distinct ones
//!     population               places up to 32
//! ```
//!
//! It takes only the description of a board from the solver. So it cannot share a fault with an engine.

mod check;
mod magnitude;
mod opening;
mod population;
mod sampler;
mod tally;
mod turned;

pub use check::{Implausible, check, needs_check};
pub use magnitude::Magnitude;
pub use sampler::{MAX_APPROXIMATE_N, Sampler};
pub use tally::{Approximation, Tally};
