#pragma once

#include "envpack/environment.hpp"
#include "validate/landed.hpp"

namespace envpack {

/// The path in the archive by which its Python is best started. Empty if it has none.
std::string find_interpreter(const Landed& landed);

/// What the archive holds: from envpack's manifest, or else from its files.
Environment identify_environment(const Landed& landed);

}  // namespace envpack
