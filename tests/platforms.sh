#!/usr/bin/env bash
# Type-checks the binary and its libraries for macOS, and for Windows with the oldest Rust that they claim.
# That Rust builds them for Linux in tests/arm.sh.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need jq

# There is no C compiler for most of these targets. A check links nothing, so SQLite's and ring's C can go unbuilt.
export CC=true AR=$PWD/tests/support/empty-archive.sh

# check TARGET: this fails on a warning too, such as one for code that only another platform uses.
check() {
    tests/support/cross-cargo.sh check --locked --target "$1" --package nqueens-cli >"$scratch/check.log" 2>&1
    if grep --quiet '^warning: `nqueens' "$scratch/check.log"; then fail "there are warnings for $1"; fi
}

claimed=$(cargo metadata --no-deps --format-version 1 | jq -r '[.packages[].rust_version] | unique | join(" ")')
step "Windows, with Rust $claimed"
expect_in "the oldest toolchain" "cargo $claimed." "$(tests/support/cross-cargo.sh --version)"
check x86_64-pc-windows-msvc

step "macOS"
TOOLCHAIN=rust-macos check aarch64-apple-darwin
