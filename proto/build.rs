//! Compiles the `.proto` files with protox, so that building needs no `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

const JOBS: &str = "nqueens/v1/jobs.proto";
const WORK: &str = "nqueens/v1/work.proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=nqueens");
    let out = PathBuf::from(env::var("OUT_DIR")?);

    let descriptors = protox::compile([JOBS, WORK], ["."])?;
    fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;
    let mut messages = tonic_prost_build::Config::new();
    messages.enable_type_names();
    tonic_prost_build::configure().codec_path("crate::codec::Codec").compile_fds_with_config(descriptors, messages)?;

    pbjson_build::Builder::new()
        .register_descriptors(&protox::compile([JOBS], ["."])?.encode_to_vec())?
        .emit_fields()
        .build(&[".nqueens.v1"])?;
    Ok(())
}
