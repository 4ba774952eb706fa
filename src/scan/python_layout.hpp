#pragma once

#include "scan/inventory.hpp"

namespace envpack {

/// "3.11" from "python3.11", "python3.13t" or "pypy3.9". Empty if the name has no such version.
std::string version_in_name(std::string_view name);

/// The first of bin/python, bin/python3 and so on that the tree has. Empty if none.
std::string find_interpreter_name(const Tree& tree);

PythonLayout find_python(const Tree& tree);

}  // namespace envpack
