#pragma once

#include <memory>

#include "envpack/progress.hpp"
#include "source/installation.hpp"

namespace envpack::source {

struct Request {
  fs::path location;  ///< Absolute, with links kept.
  /// A venv is to run on the nodes' Python, so its base is not looked for.
  bool is_thin = false;
  Permissions for_archive{false, false, false};
  fs::path scratch_directory;
  unsigned threads = 1;
};

/// Something that an environment can be had from. Its files are on disk while this exists.
class Source {
 public:
  virtual ~Source() = default;
  /// Throws if it holds no environment.
  virtual Installation scan() const = 0;
};

/// Chooses the kind of source by what is at the location.
std::unique_ptr<Source> open(const Request& request, Progress& progress);

/// The absolute path, links kept, of the environment with this prefix or this name. With neither,
/// that of the active one. Throws if there is none.
fs::path locate_environment(const fs::path& prefix, const std::string& name);

}  // namespace envpack::source
