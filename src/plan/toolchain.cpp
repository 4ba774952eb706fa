// What in an environment compiles code while a job runs.
#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/selection.hpp"
#include "python/distribution.hpp"

namespace envpack::plan {
namespace {

/// With or without a target before it and a version after it, as in x86_64-linux-gnu-gcc-12.
bool is_compiler_name(std::string_view name) {
  return std::ranges::any_of(split(name, '-'),
                             [](std::string_view part) {
                               return is_one_of(
                                   part, {"c++", "cc", "clang", "clang++", "flang", "g++", "gcc",
                                          "gfortran", "icx", "ifx", "nvcc"});
                             }) ||
         is_one_of(name,
                   {"ghc", "go", "ldc2", "mpicc", "mpicxx", "nim", "ocamlopt", "rustc", "zig"});
}

/// These run the node's compiler if the environment has none.
bool is_build_tool(std::string_view name) {
  return is_one_of(name, {"automake", "cmake", "libtool", "meson", "pkg-config", "pkgconf"});
}

/// These have a compiler inside them, or run the node's.
bool compiles_as_it_runs(const std::string& package) {
  return contains(package, "nvrtc") || package.starts_with("cupy") || package.starts_with("pocl") ||
         is_one_of(package, {"aesara",   "cffi",          "cling",   "cppyy",    "cudatoolkit",
                             "cython",   "devito",        "jitcode", "pybind11", "pycuda",
                             "pytensor", "pytensor-base", "pythran", "pytorch",  "pyximport",
                             "r-base",   "root-base",     "theano",  "torch",    "triton"});
}

}  // namespace

Toolchain find_toolchain(const Plan& plan, const Selection& selection) {
  for (const Entry* program : plan.tree.children("bin")) {
    const std::string_view name = name_of(program->path);
    if ((is_compiler_name(name) || is_build_tool(name)) && selection.keeps(program->path))
      return {true, true, "headers, libraries and build metadata stay for " + program->path};
  }
  for (const Package& package : plan.packages) {
    if (compiles_as_it_runs(python::normalize_name(package.name)))
      return {false, true, "headers stay for " + package.name};
  }
  // A project does not know its base, and its headers are few.
  return {false, plan.part == archive::Part::project};
}

}  // namespace envpack::plan
