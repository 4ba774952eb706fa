#pragma once

#include <boost/filesystem/path.hpp>
#include <string>
#include <vector>

namespace envpack {

struct Package {
  std::string name;
  std::string version;
  std::string build;    ///< Empty for pip packages.
  std::string manager;  ///< "conda" or "pip".

  bool operator==(const Package&) const = default;
};

/// A library, or data, that was added from outside the environment.
struct Bundled {
  std::string path;  ///< In the archive.
  boost::filesystem::path source;
};

/// What an environment is, without anything about the machine that it was built on.
struct Environment {
  std::string kind;      ///< "conda", "venv" or "python" (a plain installation).
  std::string platform;  ///< Such as "linux-x86_64". Empty if it holds no native program.
  std::string python;    ///< Such as "3.11". Empty if it has no Python.
  std::vector<Package> packages;
  std::vector<std::string>
      variables;  ///< The names of those that its programs set when they start.
};

}  // namespace envpack
