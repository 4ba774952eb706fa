#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace envpack::relocate {

enum class Quoting : char {
  bare,
  expanding,  ///< In double quotes, or a here-document that expands variables.
  single,
  literal,  ///< Nothing can be expanded here: a quoted here-document, $'...', after a backslash.
};

/// How each byte of a shell script is quoted. Nothing if the script cannot be followed for sure.
std::optional<std::vector<Quoting>> shell_quoting(std::string_view script);

}  // namespace envpack::relocate
