cmake_minimum_required(VERSION 3.22)
project(envpack VERSION 0.1.0 LANGUAGES CXX)

option(ENVPACK_TESTS "Build the C++ tests" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# GCC 12 reports overlaps and overruns inside std::string that cannot happen (GCC bug 105651).
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-array-bounds;-Wno-stringop-overflow;-Wno-stringop-overread>")

include(scripts/lib/compile_by_directory.cmake)
include(third_party/dependencies.cmake)
include(third_party/build_dependencies.cmake)
add_subdirectory(src)
include(packaging/install.cmake)

if(ENVPACK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
