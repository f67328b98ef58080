//! The gRPC API of nqueens, and the way to connect to a coordinator.
//!
//! The `.proto` files in this crate are the API's manual.

mod codec;
mod convert;
mod outage;
mod reload;
mod remote;
mod token;
#[doc(hidden)]
pub mod version;
#[doc(hidden)]
pub mod work;

pub use outage::{Backoff, describe, is_transient, may_pass};
pub use reload::Reload;
pub use remote::{ClientTls, ConnectError, Connection, Identity, Remote, RemoteError};
pub use token::{Token, TokenError};

/// The package `nqueens.v1`. The messages of `JobService` implement serde's traits in protobuf's JSON spelling.
///
/// Messages gain fields, so build them with `..Default::default()`.
#[allow(clippy::all)]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/nqueens.v1.rs"));
    include!(concat!(env!("OUT_DIR"), "/nqueens.v1.serde.rs"));

    /// The encoded descriptors of the package, for reflection.
    pub const FILE_DESCRIPTOR_SET: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
}
