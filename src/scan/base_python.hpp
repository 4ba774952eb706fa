#pragma once

#include <map>
#include <string>

#include "scan/inventory.hpp"

namespace envpack {

/// The settings of a pyvenv.cfg, with keys in lower case.
using VenvConfig = std::map<std::string, std::string>;
VenvConfig parse_venv_config(std::string_view text);

/// The installation that a venv was made from.
struct BasePython {
  fs::path executable;  ///< With links resolved.
  fs::path prefix;
  std::string stdlib;  ///< From the prefix, such as "lib64/python3.9".
};

/// `library_name` is that of the venv's own directory, such as "python3.11". Throws if the base is
/// gone.
BasePython find_base_python(const fs::path& venv, const std::string& library_name);

}  // namespace envpack
