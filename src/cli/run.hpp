#pragma once

#include <string>
#include <vector>

#include "cli/console.hpp"

namespace envpack::cli {

/// The whole program. `arguments` starts with the program's name. Returns the exit status.
int run(std::vector<std::string> arguments, const Console& console);

}  // namespace envpack::cli
