#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace envpack::cli {

/// "did you mean X?", if one of the choices is near enough to what was typed.
std::optional<std::string> suggestion(std::string_view typed,
                                      const std::vector<std::string>& choices);

}  // namespace envpack::cli
