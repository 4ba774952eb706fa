file(GLOB library_sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/cli/[^/]*$")
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
include(runtime/embed.cmake)
include(runtime/library.cmake)

add_library(envpack_lib STATIC ${library_sources})
add_dependencies(envpack_lib envpack_runtime)
add_library(envpack::envpack ALIAS envpack_lib)
set_target_properties(envpack_lib PROPERTIES OUTPUT_NAME envpack EXPORT_NAME envpack)
target_include_directories(envpack_lib
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_features(envpack_lib PUBLIC cxx_std_20)
target_compile_definitions(envpack_lib PRIVATE ENVPACK_VERSION="${PROJECT_VERSION}")
target_link_libraries(envpack_lib
  PUBLIC Boost::filesystem
  PRIVATE ${envpack_dependencies} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

add_library(envpack_cli STATIC ${cli_sources})
target_link_libraries(envpack_cli
  PUBLIC envpack_lib fmt::fmt PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

compile_by_directory(envpack_lib)
compile_by_directory(envpack_cli)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_source_files_properties(base/digest_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
endif()

add_executable(envpack cli/main.cpp)
target_link_libraries(envpack PRIVATE envpack_cli)
set_target_properties(envpack PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(envpack_bench_library EXCLUDE_FROM_ALL ../tests/jobs/library.cpp)
target_link_libraries(envpack_bench_library PRIVATE envpack_lib)
