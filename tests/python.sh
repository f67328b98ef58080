#!/usr/bin/env bash
# Checks the Python package of the last commit: its lints, and its tests after two installs outside the checkout,
# one of the wheel and one from git into a free-threaded Python. Needs python/tests/requirements.txt.
# shellcheck source=tests/support/lib.sh
source "$(dirname "$0")/support/lib.sh"
PATH=$PATH:$PWD/target/tools/free-threaded/bin
need cargo git maturin mypy openssl python3 python3.14t ruff "$NQUEENS"

# Both builds are unoptimised but for the solver, and start from the checkout's compiled dependencies.
export CARGO_TARGET_DIR=$scratch/target MATURIN_PEP517_ARGS="--profile dev"
export NQUEENS PYTHONDONTWRITEBYTECODE=1 PIP_DISABLE_PIP_VERSION_CHECK=1
seed_target "$CARGO_TARGET_DIR"
checkout=$scratch/checkout
copy_last_commit "$checkout"
cd "$checkout/python"

step "lint"
ruff check --quiet --config pyproject.toml . ../tests/python/test_terminal.py
ruff format --quiet --check --config pyproject.toml . ../tests/python/test_terminal.py
mypy --no-error-summary nqueens.pyi

step "build the wheel"
maturin build --locked --out "$scratch/wheels" 2>"$scratch/maturin.log"
expect_in "the wheel's name" -abi3- "$(ls "$scratch/wheels")"
cp -r tests ../docs/library.md "$scratch"
cd "$scratch"

# install_and_test NAME SOURCE PYTHON
install_and_test() {
    "$3" -m venv "$1"
    "$1/bin/pip" install --quiet --no-compile "$2" ipython mypy pytest >"$1.log" 2>&1
    "$1/bin/pytest" --quiet -W error::UserWarning tests
    "$1/bin/python" -m doctest <(sed 's/^```$//' library.md)
    # The installed stubs must describe the installed module, whose compiled half has none of its own.
    "$1/bin/stubtest" --allowlist <(echo nqueens.nqueens) nqueens
}

step "install the wheel"
install_and_test from-wheel wheels/*.whl python3

step "install from git"
install_and_test from-git "git+file://$checkout#subdirectory=python" python3.14t
