#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace envpack::python {

/// A minor release of Python, such as 3.11.
struct Version {
  /// From "3.11" or "3.11.7". Nothing unless the text starts with two numbers.
  static std::optional<Version> parse(std::string_view text);

  std::string text() const { return std::to_string(major) + "." + std::to_string(minor); }
  auto operator<=>(const Version&) const = default;  // NOLINT(modernize-use-nullptr)

  unsigned major = 0;
  unsigned minor = 0;
};

/// Such as "python", "python3.13t" or "pypy3".
bool is_interpreter_name(std::string_view name);
/// Of an interpreter or a directory in lib: 3.11 from "python3.11".
std::optional<Version> version_in_name(std::string_view name);

}  // namespace envpack::python
