# A project of its own, because libFuzzer needs Clang. scripts/fuzz.sh builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(envpack_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
cmake_path(SET repository NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${repository}/third_party/dependencies.cmake)
find_package(nlohmann_json 3.10 REQUIRED)

set(parsers
    archive/decompress archive/deflate archive/deflate_blocks archive/directory_reader
    archive/libarchive_reader archive/manifest archive/read_ahead archive/reader archive/tar_reader
    archive/zip_reader
    base/digest base/elf base/entry_path base/file base/quote base/text base/version
    scan/base_python scan/conda_record scan/distribution scan/editable_sources scan/entry
    scan/inventory scan/python_layout scan/tree)
list(TRANSFORM parsers REPLACE ".+" "${repository}/src/\\0.cpp")
set(helpers base/cores base/parallel validate/finding_table)
list(TRANSFORM helpers REPLACE ".+" "${repository}/src/\\0.cpp")
file(GLOB rewriters CONFIGURE_DEPENDS ${repository}/src/relocate/*.cpp)
file(GLOB targets CONFIGURE_DEPENDS *.cpp)

add_executable(envpack_fuzz ${targets} ${parsers} ${rewriters} ${helpers})
set_target_properties(envpack_fuzz PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(group IN ITEMS targets parsers rewriters helpers)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(envpack_fuzz PRIVATE ${sanitizers} -O1 -gline-tables-only)
target_link_options(envpack_fuzz PRIVATE ${sanitizers})
target_compile_definitions(envpack_fuzz PRIVATE _GLIBCXX_ASSERTIONS ENVPACK_VERSION="fuzz")
target_include_directories(envpack_fuzz PRIVATE
  ${repository}/include ${repository}/src ${repository}/tests)
target_link_libraries(envpack_fuzz PRIVATE
  Boost::filesystem Threads::Threads fmt::fmt LibArchive::LibArchive ZLIB::ZLIB OpenSSL::Crypto
  nlohmann_json::nlohmann_json simdjson::simdjson
  PkgConfig::isal PkgConfig::deflate PkgConfig::xxhash PkgConfig::zstd BZip2::BZip2 LibLZMA::LibLZMA)
