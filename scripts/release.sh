#!/usr/bin/env bash
# Makes the conda package, the relocatable tarball and SHA256SUMS. Publishes nothing.
#
# Usage: scripts/release.sh [DIRECTORY]    (by default build/release)
set -euo pipefail

source "$(dirname "$0")/lib/common.sh"
source "$(dirname "$0")/lib/packages.sh"
source "$(dirname "$0")/lib/cmake.sh"
source "$(dirname "$0")/lib/conda.sh"

[[ $(uname -sm) == "Linux x86_64" ]] || die "releases are made on x86-64 Linux only"
have_conda || die "the toolchain comes from conda-forge, and there is no micromamba, mamba or conda"
install_packages python3 "${cross_packages[@]}"

output=$(realpath -m "${1:-$repository/build/release}")
work=$repository/build/release-work
channel=$work/channel

# create_env NAME SPEC...: the user's package cache could hold an earlier build of this version.
create_env() {
  CONDA_PKGS_DIRS=$work/packages CONDA_REGISTER_ENVS=false "$(conda_program)" create --yes --quiet \
    --prefix "$work/$1" --override-channels --channel "file://$channel" --channel conda-forge \
    "${@:2}" >&2
}

rm -rf "$work"
mkdir -p "$work" "$output"

step "Building the conda package"
tools=$(cached_env rattler-build rattler-build patchelf)
# --no-build-id keeps the paths the same from one run to the next, which a compiler cache needs.
PATH=$tools/bin:$PATH CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} \
  rattler-build build --recipe "$repository/packaging/conda/recipe.yaml" --channel conda-forge \
  --output-dir "$channel" --no-build-id --error-prefix-in-binary >&2
package=$(echo "$channel"/linux-64/envpack-*.conda)

step "Making the tarball from that package"
# These are compiled into the program, so they are installed for their licences.
compiled_in=(cli11=2.3 nlohmann_json libboost-headers tomlplusplus)
create_env runtime envpack 'libarchive=*=lgpl_*' "${compiled_in[@]}"
# libarchive links libxml2, whose usual build links 35 MB of ICU. This build does not, and for
# that reason cannot share an environment with Boost.
create_env xml libxml2-16=2.15.4=hbdfff7e_1
tarball=$(system_python "$repository/packaging/tarball.py" --output "$output" \
  --prefix "$work/xml" --prefix "$work/runtime" "${compiled_in[@]%=*}")

# Installers resolve a package's dependencies only if it is in a channel, so the index goes along.
rm -rf "$output/channel"
mkdir "$output/channel"
cp -r "$channel"/{linux-64,noarch} "$output/channel"
chmod -R a+rX "$output/channel" # rattler-build leaves the package private
(cd "$output" && sha256sum "${tarball##*/}" "${package#"$work"/}" >SHA256SUMS)
rm -rf "$work"
step "The release is in $output"
