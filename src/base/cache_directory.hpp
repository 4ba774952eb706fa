#pragma once

#include "base/file.hpp"

namespace envpack {

/// $ENVPACK_CACHE_DIR, or else "envpack" in $XDG_CACHE_HOME or ~/.cache. It may not exist yet.
/// Empty if no variable says where it is.
inline fs::path cache_directory() {
  if (const std::string own = environment_variable("ENVPACK_CACHE_DIR"); !own.empty())
    return absolute_path(expand_home(own));
  fs::path base = environment_variable("XDG_CACHE_HOME");
  if (!base.is_absolute()) base = fs::path(environment_variable("HOME")) / ".cache";
  return base.is_absolute() ? base / "envpack" : fs::path();
}

}  // namespace envpack
