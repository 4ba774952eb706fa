#!/usr/bin/env bash
# Makes a release, then installs and uses envpack in every way that docs/install.md gives.
#
# Usage: scripts/test-packaging.sh [PYTEST_OPTION...]
#
# It compiles the project several times, which is why scripts/test.sh leaves it out.
set -euo pipefail

source "$(dirname "$0")/lib/common.sh"
source "$(dirname "$0")/lib/packages.sh"
source "$(dirname "$0")/lib/cmake.sh"

cd "$repository"
install_packages python3-pytest python3-dev python3-pip python3-venv git
scripts/release.sh
build_envpack

step "Running the packaging tests"
system_python -m pytest tests/packaging "$@"
