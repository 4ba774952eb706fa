#pragma once

#include "envpack/progress.hpp"
#include "install/description.hpp"

namespace envpack::install {

using Words = std::vector<std::string>;

/// Where one environment is installed, and how its installers are run.
struct Workshop {
  const Description& description;
  fs::path folder;  ///< Private, and removed afterwards.
  Progress& progress;

  /// Runs an installer with the user's own settings and these NAME=value, and shows what it says.
  /// If it fails, throws with its last words. No credential in a URL is shown.
  void run(const Words& command, const Words& variables = {}) const;
  fs::path write(const std::string& name, std::string_view text) const;
};

/// The first of these that is on PATH.
std::optional<fs::path> find_installer(std::initializer_list<const char*> names);
/// The same, but throws with the way to get it.
fs::path require_installer(std::initializer_list<const char*> names, std::string_view purpose);

inline void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace envpack::install
