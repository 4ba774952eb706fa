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
  libarchive-tools zip unzip zstd xz-utils bzip2 squashfs-tools man-db git strace qemu-user-static
)
# Spark comes from conda-forge, so a JDK is of no use without an installer.
if have_conda && ! have javac && [[ -z ${JAVA_HOME:-} ]]; then
  test_packages+=(default-jdk-headless)
fi

# run_cpp_tests NAME: those of build/NAME.
run_cpp_tests() {
  build "$build_dir/$1" envpack_tests
  # The sanitizers of GCC 13 and earlier fail to start under newer kernels' address randomisation.
  local fixed_addresses=()
  if setarch -R true 2>/dev/null; then
    fixed_addresses=(setarch -R)
  fi
  "${fixed_addresses[@]}" "$build_dir/$1/tests/envpack_tests" --gtest_brief=1
}

check_source() {
  step "Running the C++ tests under AddressSanitizer and UndefinedBehaviorSanitizer"
  run_cpp_tests asan
  step "Running the pipeline's tests under ThreadSanitizer"
  run_cpp_tests tsan
  scripts/lint.sh
}

cd "$repository"
install_packages "${test_packages[@]}" clang-format clang-tidy shellcheck mypy
build_envpack
configure_asan
configure_tsan

# The end-to-end tests mostly use one core, so the other checks run beside them.
log=$build_dir/check-source.log
check_source >"$log" 2>&1 &
checks=$!
trap 'kill "$checks" 2>/dev/null || :' EXIT

step "Running the end-to-end tests; the C++ tests and linters are writing to $log"
status=0
system_python -m pytest "$@" || status=$?
wait "$checks" || status=$?
grep -v '^\[[0-9]*/[0-9]*\] ' "$log"
((status == 0)) || die "some checks failed"
step "All checks passed"
