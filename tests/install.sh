#!/usr/bin/env bash
# Installs the last commit with cargo, from git and from its packages, and runs each binary outside the checkout.
# Builds are unoptimised, which saves minutes. Pass --release to install as users do.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
need cargo curl git jq

if [[ ${1:-} == --release ]]; then profile=release; else profile=dev; fi
# Not the checkout's target/: cargo would take the binary that is there as fresh, and build nothing.
export CARGO_TARGET_DIR=$scratch/target
seed_target "$CARGO_TARGET_DIR"
checkout=$scratch/checkout
copy_last_commit "$checkout"
cd "$scratch"

# install_and_run NAME SOURCE...
install_and_run() {
    cargo install --color never --locked --profile $profile --root "$scratch/$1" "${@:2}" \
        --config profile.dev.package.nqueens-solver.opt-level=0 2>"$scratch/$1.log"
    grep --quiet "Compiling nqueens-proto" "$scratch/$1.log" || fail "cargo reused an earlier build"
    NQUEENS=$scratch/$1/bin/nqueens
    expect "Q(12)" 14200 "$("$NQUEENS" count 12)"
}

step "install from git"
install_and_run from-git --git "file://$checkout"

step "install from packages"
mkdir packages
cargo package --manifest-path "$checkout/Cargo.toml" --workspace --exclude nqueens-python --locked --no-verify \
    --target-dir packaged 2>package.log
rm -rf "$checkout"
# No registry has the libraries, so the binary's package is pointed at theirs.
patches=()
for package in packaged/package/*.crate; do
    name=$(basename "${package%-*}")
    mkdir "packages/$name"
    tar --extract --touch --file "$package" --strip-components 1 --directory "packages/$name"
    [[ -s packages/$name/LICENSE-MIT && -s packages/$name/LICENSE-APACHE ]] || fail "$name lacks a licence file"
    [[ $name == nqueens-cli ]] || patches+=(--config "patch.crates-io.$name.path='$scratch/packages/$name'")
done
cargo update --quiet --workspace --manifest-path packages/nqueens-cli/Cargo.toml "${patches[@]}"
install_and_run from-packages --path packages/nqueens-cli "${patches[@]}"
rm -rf packages target

step "with its sources gone, the binary runs a cluster and serves the page"
start_coordinator --recheck 100
daemon worker "$NQUEENS" worker
expect "Q(13)" 73712 "$(client submit 13 --wait --timeout 3m)"
expect_in "the page's script" "status.json" "$(curl -fsS "http://$http_address/page/main.js")"
