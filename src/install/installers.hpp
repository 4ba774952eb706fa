#pragma once

#include "install/workshop.hpp"

namespace envpack::install {

struct Installed {
  fs::path prefix;
  /// If the environment is for another CPU: a Python of the same version that runs here.
  fs::path native_python;
};

Installed install(const Workshop& workshop);

/// A package that was installed although the file does not pin it. Empty if there is none.
std::string unpinned_package(const Description& description, const fs::path& prefix);

// The steps of install().

Installed install_with_conda(const Workshop& workshop);
Installed install_with_pixi(const Workshop& workshop);
/// Nothing but Python, for the nodes.
Installed install_python_with_conda(const Workshop& workshop, const std::string& version);
/// Into a conda environment, which may be for other nodes.
void add_pip_packages(const Workshop& workshop, const Installed& installed);
/// For the kinds of file that have only Python packages.
Installed install_with_uv_or_pip(const Workshop& workshop);

}  // namespace envpack::install
