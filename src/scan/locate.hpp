#pragma once

#include <string>

#include "base/file.hpp"

namespace envpack {

/// The absolute path, links kept, of the environment with this prefix or this name. With neither,
/// that of the active one. Throws if there is none.
fs::path locate_environment(const fs::path& prefix, const std::string& name);

}  // namespace envpack
