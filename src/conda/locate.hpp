#pragma once

#include <string>

#include "base/file.hpp"

namespace envpack::conda {

/// The one that `conda activate NAME` would choose. It does not run conda. Throws if there is none.
fs::path find_by_name(const std::string& name);

}  // namespace envpack::conda
