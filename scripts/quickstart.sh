#!/usr/bin/env bash
# Builds envpack, packs an environment, and runs Python from the archive in another directory.
#
# Usage: scripts/quickstart.sh [ENV]
#
# ENV is an environment's path, or a conda environment's name. The default is the active
# environment, or else a venv made for the occasion. The archive is left in build/quickstart/.
set -euo pipefail

source "$(dirname "$0")/lib/common.sh"
source "$(dirname "$0")/lib/packages.sh"
source "$(dirname "$0")/lib/cmake.sh"

# Debian's python3 can make a venv by itself, but not put pip in it.
make_venv() {
  step "Making a venv from the system's Python"
  install_packages python3
  system_python -m venv --without-pip "$1"
}

(($# <= 1)) || die "too many arguments" "usage: scripts/quickstart.sh [ENV]"
build_envpack

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

env=${1:-${VIRTUAL_ENV:-${CONDA_PREFIX:-}}}
if [[ -z $env ]]; then
  env=$scratch/source
  make_venv "$env"
fi
env_option=--name
if [[ $env == */* || -d $env ]]; then
  env_option=--prefix
fi

step "Packing $env"
archive=$build_dir/quickstart/environment.tar.gz
mkdir -p "${archive%/*}"
"$build_dir/envpack" pack "$env_option" "$env" --output "$archive" --force
rm -rf "$scratch/source"

step "Running Python from the archive in another directory, with no variables set"
mkdir -p "$scratch/worker/environment"
cd "$scratch/worker"
tar -xzf "$archive" -C environment
env -i ./environment/bin/python -c \
  'import sys; print("Python %s runs from %s" % (sys.version.split()[0], sys.prefix))'
step "The archive is $archive"
