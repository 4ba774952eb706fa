# shellcheck shell=bash
# Configuring and building in build/. Needs common.sh and packages.sh.

build_dir=${repository:?}/build

build_packages=(
  g++ cmake ninja-build pkg-config libarchive-dev zlib1g-dev libzstd-dev libbz2-dev liblzma-dev
  libboost-filesystem-dev libfmt-dev libisal-dev libdeflate-dev libcli11-dev nlohmann-json3-dev
  libsimdjson-dev libxxhash-dev libssl-dev patchelf
)

# configure [CMAKE_OPTION...]: options that are not named keep their cached values.
configure() {
  cmake -S "$repository" -B "$build_dir" -G Ninja --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@" >&2
}

build_envpack() {
  install_packages "${build_packages[@]}"
  step "Building envpack"
  configure
  cmake --build "$build_dir" --parallel "$(build_jobs)" --target envpack >&2
}

build_with_tests() {
  install_packages "${build_packages[@]}" libgtest-dev libgmock-dev
  step "Building envpack and its tests"
  configure -DENVPACK_TESTS=ON
  cmake --build "$build_dir" --parallel "$(build_jobs)" >&2
}

build_jobs() {
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}
