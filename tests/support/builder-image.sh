#!/usr/bin/env bash
# Makes a stand-in for the Dockerfile's builder image without a container registry, and prints its name.
#
# The stand-in is a minimal Debian with gcc, this machine's Rust toolchain and the crates in Cargo.lock,
# so a build in it needs no network. It optimises only the solver, which saves minutes.
# Needs root, Debian and debootstrap. Images made earlier are reused.
set -euo pipefail
cd "$(dirname "$0")/../.."

digest() { sha256sum | cut -c1-12; }
have_image() { docker image inspect "$1" >/dev/null 2>&1; }

toolchain_image=nqueens-test-toolchain:$(rustc -vV | digest)
builder_image=nqueens-test-builder:$({ rustc -vV; cat Cargo.lock tests/support/builder-image.sh; } | digest)
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT

make_toolchain_image() {
    local root=$scratch/root suite mirror sysroot host
    # shellcheck source=/dev/null
    suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
    # shellcheck disable=SC2016 # apt expands the field, not the shell
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $suite" | sed -n 1p)
    debootstrap --variant=minbase --include=gcc,libc6-dev "$suite" "$root" \
        "${mirror:?apt knows no Debian mirror: run apt-get update}" >"$scratch/log" || {
        tail -n 30 "$scratch/log"
        return 1
    }
    rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/usr/share/{doc,locale,man}

    sysroot=$(rustc --print sysroot)
    host=$(rustc --print host-tuple)
    mkdir -p "$root/usr/local/lib/rustlib"
    cp -a "$sysroot"/bin/{cargo,rustc} "$root/usr/local/bin/"
    cp -a "$sysroot"/lib/lib* "$root/usr/local/lib/"
    cp -a "$sysroot/lib/rustlib/$host" "$root/usr/local/lib/rustlib/"
    tar -C "$root" -c . | docker import \
        --change 'ENV PATH=/usr/local/bin:/usr/bin:/bin' --change 'ENV CARGO_HOME=/usr/local/cargo' - "$toolchain_image"
}

make_builder_image() {
    local context=$scratch/context
    mkdir -p "$context/cargo"
    cargo vendor --locked --quiet --versioned-dirs "$context/cargo/vendor" >/dev/null
    cat >"$context/cargo/config.toml" <<'TOML'
net.offline = true
source.crates-io.replace-with = "vendored"
source.vendored.directory = "/usr/local/cargo/vendor"
profile.release.opt-level = 0
profile.release.package.nqueens-solver.opt-level = 3
TOML
    printf 'FROM %s\nCOPY cargo /usr/local/cargo\n' "$toolchain_image" >"$context/Dockerfile"
    docker build --quiet --tag "$builder_image" "$context"
}

have_image "$toolchain_image" || make_toolchain_image >&2
have_image "$builder_image" || make_builder_image >&2
echo "$builder_image"
