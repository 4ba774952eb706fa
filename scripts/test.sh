#!/usr/bin/env bash
# Builds, lints and runs every test, installing what is missing.
#
# Usage: scripts/test.sh [PYTEST_OPTION...]
#
# Tests that need conda or a JDK are skipped without them. With CI=true a skip is a failure.
set -euo pipefail

source "$(dirname "$0")/lib/common.sh"
source "$(dirname "$0")/lib/packages.sh"
source "$(dirname "$0")/lib/cmake.sh"
source "$(dirname "$0")/lib/conda.sh"

test_packages=(
  python3-pytest python3-dev python3-pip python3-venv tzdata ca-certificates zsh fish
  libarchive-tools zip unzip zstd xz-utils bzip2 squashfs-tools
)
# Spark comes from conda-forge, so a JDK is of no use without an installer.
if have_conda && ! have javac && [[ -z ${JAVA_HOME:-} ]]; then
  test_packages+=(default-jdk-headless)
fi

cd "$repository"
install_packages "${test_packages[@]}"
build_with_tests
scripts/lint.sh

step "Running the C++ tests"
ctest --test-dir "$build_dir" --parallel "$(nproc)" --output-on-failure --no-tests=error

step "Running the end-to-end tests"
system_python -m pytest "$@"
