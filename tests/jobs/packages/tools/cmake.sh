#!/bin/sh
# Configures, builds and tests a project that uses bundled modules.
set -eu

mkdir project
cat >project/CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.20)
project(demo VERSION 1.2.3 LANGUAGES NONE)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(version.cmake COMPATIBILITY SameMajorVersion)
add_custom_target(copy ALL ${CMAKE_COMMAND} -E copy version.cmake copy.cmake)
enable_testing()
add_test(NAME same COMMAND ${CMAKE_COMMAND} -E compare_files version.cmake copy.cmake)
EOF
./environment/bin/cmake -S project -B build >&2
./environment/bin/cmake --build build >&2
./environment/bin/ctest --test-dir build --no-tests=error >&2
cksum build/copy.cmake
