# One static binary in an otherwise empty image. It serves as coordinator, worker and client.
#
# The builder needs Rust, a C compiler and glibc 2.34 or later, whose static library resolves host names by itself.
ARG BUILDER_IMAGE=rust:1.95-slim-bookworm

FROM ${BUILDER_IMAGE} AS build
WORKDIR /src
COPY . .
# Naming the target, though it is the builder's own, keeps the static flag away from procedural macros.
# The builder has no git, so the commit is looked up in its files: HEAD is one, or names a branch, which may be packed.
RUN target="$(rustc --print host-tuple)" \
    && branch="$(sed -n 's/^ref: //p' .git/HEAD 2>/dev/null || true)" \
    && export NQUEENS_COMMIT="$({ cat .git/HEAD ".git/$branch"; grep " $branch\$" .git/packed-refs; } 2>/dev/null \
        | grep -Eo -m1 '^[0-9a-f]{40}')" \
    && RUSTFLAGS="-C target-feature=+crt-static" cargo build --release --locked --bin nqueens --target "$target" \
    && install -D "target/$target/release/nqueens" /image/usr/local/bin/nqueens \
    && install -d -m 1777 /image/tmp \
    && install -d /state

FROM scratch
COPY --from=build /image /
# A new volume takes its owner from the folder that it covers.
COPY --from=build --chown=65532:65532 /state /var/lib/nqueens
USER 65532:65532
WORKDIR /var/lib/nqueens
ENV PATH=/usr/local/bin
EXPOSE 50051 8080
ENTRYPOINT ["nqueens"]
CMD ["--help"]
