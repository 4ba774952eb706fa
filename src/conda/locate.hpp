#pragma once

#include <string>

#include "base/file.hpp"

namespace envpack::conda {

/// The environment that `conda activate NAME` would choose, found without running conda. Throws if
/// there is none.
fs::path find_by_name(const std::string& name);

}  // namespace envpack::conda
