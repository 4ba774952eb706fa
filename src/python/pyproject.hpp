#pragma once

#include <string>
#include <vector>

#include "base/file.hpp"

namespace envpack::python {

struct Pyproject {
  std::string backend;
  /// The top-level names that it lists for the wheel. Only setuptools records these on installing.
  std::vector<std::string> packages;
};

/// Empty if there is no such file. Throws if it is not valid TOML.
Pyproject read_pyproject(const fs::path& file);

}  // namespace envpack::python
