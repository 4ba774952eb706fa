#pragma once

#include <map>
#include <string>

#include "base/tree.hpp"
#include "envpack/finding.hpp"

namespace envpack::python {

/// The settings of a pyvenv.cfg, with keys in lower case.
using VenvConfig = std::map<std::string, std::string>;
VenvConfig parse_venv_config(std::string_view text);

/// The installation that a venv was made from.
struct Base {
  fs::path executable;  ///< With links resolved.
  fs::path prefix;
  std::string stdlib;  ///< From the prefix, such as "lib64/python3.9".
};

struct Venv {
  std::string library_name;  ///< Its directory in lib, such as "python3.11".
  bool uses_system_site = false;
};

/// Whether a directory is a venv that still depends on a base Python.
bool is_venv(const fs::path& prefix);
/// Throws if it has no lib/pythonX.Y.
Venv read_venv(const Tree& tree);
/// Throws if the base is gone.
Base find_base_python(const fs::path& venv, const std::string& library_name);

/// The shell code that somebody has added to a venv's bin/activate. Empty if there is none. What
/// cannot be told apart from the creator's own code is reported.
std::string edits_to_activate(std::string_view script, std::vector<Finding>& findings);

}  // namespace envpack::python
