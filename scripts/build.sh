#!/usr/bin/env bash
# Installs any missing build dependencies and leaves an optimised build/envpack.
set -euo pipefail

source "$(dirname "$0")/lib/common.sh"
source "$(dirname "$0")/lib/packages.sh"
source "$(dirname "$0")/lib/cmake.sh"

build_envpack
step "Built $build_dir/envpack"
