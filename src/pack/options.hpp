#pragma once

#include "envpack/pack.hpp"

namespace envpack {

/// The same options with the environment found and every default filled in. Throws UsageError for
/// a value that could never work.
PackOptions complete_options(PackOptions options);

}  // namespace envpack
