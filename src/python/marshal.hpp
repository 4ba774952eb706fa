#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace envpack::python {

/// Gives a string's replacement, or nothing to keep it.
using EditString =
    std::function<std::optional<std::string>(std::string_view text, bool is_file_name)>;

/// A .pyc file with its strings edited, in the one form that envpack gives its code, whichever
/// process compiled it. Nothing if the file cannot be followed to its end.
std::optional<std::string> rewrite_bytecode(std::string_view pyc, const EditString& edit);

/// The same with only the name of its source file replaced. Python corrects that name when it
/// imports the code.
inline std::optional<std::string> with_file_name(std::string_view pyc, const std::string& name) {
  return rewrite_bytecode(pyc, [&](std::string_view /*text*/, bool is_file_name) {
    return is_file_name ? std::optional(name) : std::nullopt;
  });
}

}  // namespace envpack::python
