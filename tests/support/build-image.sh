#!/usr/bin/env bash
# Builds the real Dockerfile as the real Compose file does, and gives the image the name in $1.
# Set BUILDER_IMAGE to build in that image; otherwise a stand-in is made, and no registry is needed.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/lib.sh"
need docker

BUILDER_IMAGE=${BUILDER_IMAGE:-$(tests/support/builder-image.sh)}
export BUILDER_IMAGE
name_compose_image "${1:?give a name for the image}"
compose --project-name nqueens-test build coordinator >"$scratch/build.log" 2>&1
