#!/usr/bin/env bash
# cargo for other platforms, from the oldest Rust that we support, which .ci/install installs. Arm programs
# run under qemu-user:
#
#   tests/support/cross-cargo.sh test -p nqueens-solver --target aarch64-unknown-linux-gnu
#
# That one has no library for macOS, so TOOLCHAIN=rust-macos picks a later one.
set -euo pipefail
cd "$(dirname "$0")/../.."

name=${TOOLCHAIN:-rust-cross}
toolchain=$PWD/target/tools/$name
[[ -x $toolchain/bin/cargo ]] || { echo "error: $toolchain is missing: run .ci/install" >&2 && exit 1; }
export PATH=$toolchain/bin:$PATH
# Another compiler's files would only displace those in target/debug.
export CARGO_TARGET_DIR=$PWD/target/${name#rust-}

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu

exec cargo "$@"
