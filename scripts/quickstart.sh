#!/usr/bin/env bash
# Builds envpack, packs an environment, and runs Python from the archive in another directory.
#
# Usage: scripts/quickstart.sh [ENV]
#
# ENV is a conda environment's path or name. The default is the active environment, or else a
# small one made for the occasion. The archive is left in build/quickstart/.
set -euo pipefail

source "$(dirname "$0")/lib/common.sh"
source "$(dirname "$0")/lib/packages.sh"
source "$(dirname "$0")/lib/cmake.sh"
source "$(dirname "$0")/lib/conda.sh"

make_conda_env() {
  step "Making a small conda-forge environment"
  CONDA_REGISTER_ENVS=false "$(conda_program)" create --yes --quiet --prefix "$1" \
    --override-channels --channel conda-forge python=3.12 pip
}

# An interpreter, its standard library and conda-meta/history are the least that makes a conda
# environment. This one still uses the host's shared libraries, so it is only a demonstration.
make_env_from_system_python() {
  step "No conda here: making a demonstration environment from the system's Python"
  install_packages python3
  local interpreter stdlib
  interpreter=$(realpath /usr/bin/python3)
  stdlib=$(system_python -c 'import os; print(os.path.dirname(os.__file__))')
  mkdir -p "$1/bin" "$1/conda-meta" "$1/${stdlib#/usr/}"
  touch "$1/conda-meta/history"
  cp "$interpreter" "$1/bin/"
  ln -s "${interpreter##*/}" "$1/bin/python"
  # These two hold links into /etc and /usr/lib.
  tar -C "$stdlib" --exclude='./sitecustomize.py' --exclude='./config-*' -cf - . |
    tar -C "$1/${stdlib#/usr/}" -xf -
}

(($# <= 1)) || die "too many arguments" "usage: scripts/quickstart.sh [ENV]"
build_envpack

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

env=${1:-${CONDA_PREFIX:-}}
if [[ -z $env ]]; then
  env=$scratch/source
  if have_conda; then
    make_conda_env "$env"
  else
    make_env_from_system_python "$env"
  fi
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
