context:
  version: 0.1.0  # A test below holds this to the one in CMakeLists.txt.

package:
  name: envpack
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    env:
      CMAKE_BUILD_PARALLEL_LEVEL: ${{ env.get("CMAKE_BUILD_PARALLEL_LEVEL", default="2") }}
      CMAKE_CXX_COMPILER_LAUNCHER: ${{ env.get("CMAKE_CXX_COMPILER_LAUNCHER", default="") }}
    content:
      - cmake -S . -B build -G Ninja -DENVPACK_ALL_CPUS=ON ${CMAKE_ARGS}
      - cmake --build build -- -k 0
      - cmake --install build --component program --strip
      - cmake --install build --component manual

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
    - pkg-config
  host:
    # Recent versions reflow the text of --help, whose examples must keep their lines.
    - cli11 2.3.*
    - fmt
    - isa-l
    # The other build links LZO, which is under the GPL.
    - libarchive * lgpl_*
    - libboost-devel
    - libdeflate
    - liblzma-devel
    - nlohmann_json
    - openssl
    - simdjson
    - tomlplusplus
    - xxhash
    - yaml-cpp
    - zlib
    - zstd
  run:
    - patchelf

tests:
  - script:
      - test "$(envpack --version)" = "envpack ${{ version }}"
  - package_contents:
      bin: [envpack]
      files: [share/man/man1/envpack.1]

about:
  summary: Packs Python environments into archives for spark-submit --archives
  license: MIT
  license_file: LICENSE
