# A project of its own, because libFuzzer needs Clang. scripts/fuzz.sh builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(envpack_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
cmake_path(SET repository NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${repository}/third_party/dependencies.cmake)
find_package(nlohmann_json 3.10 REQUIRED)

include(${repository}/src/runtime/embed.cmake)
file(GLOB sources CONFIGURE_DEPENDS *.cpp ${repository}/src/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(cli|pack|plan)/[^/]*$")
add_executable(envpack_fuzz ${sources})
include(${repository}/scripts/lib/compile_by_directory.cmake)
compile_by_directory(envpack_fuzz)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(envpack_fuzz PRIVATE ${sanitizers} -O1 -gline-tables-only)
target_link_options(envpack_fuzz PRIVATE ${sanitizers})
target_compile_definitions(envpack_fuzz PRIVATE _GLIBCXX_ASSERTIONS ENVPACK_VERSION="fuzz")
target_include_directories(envpack_fuzz PRIVATE
  ${repository}/include ${repository}/src ${repository}/tests)
target_link_libraries(envpack_fuzz PRIVATE
  Boost::filesystem nlohmann_json::nlohmann_json ${envpack_dependencies})
