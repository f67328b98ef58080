#!/usr/bin/env bash
# cargo, from the toolchain for other platforms that .ci/install installs. Arm programs run under qemu-user:
#
#   tests/support/cross-cargo.sh test -p nqueens-solver --target aarch64-unknown-linux-gnu
#
# TOOLCHAIN=rust-oldest picks the oldest Rust that can build the workspace instead.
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
