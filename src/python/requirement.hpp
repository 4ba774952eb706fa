#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// One requirement of a Python package, as PEP 508 writes it.
namespace envpack::python {

/// The values that a marker may ask for, such as "sys_platform" and "extra".
using MarkerValues = std::map<std::string, std::string, std::less<>>;

struct Requirement {
  /// Nothing unless the text starts with a name.
  static std::optional<Requirement> parse(std::string_view text);

  /// False also if its marker is not valid, or asks for something else.
  bool applies(const MarkerValues& values) const;
  /// True also if the version or a specifier is not valid.
  bool accepts(std::string_view version) const;

  std::string name;  ///< Normalised, as are the extras.
  std::vector<std::string> extras;
  std::string specifiers;  ///< Such as ">=1.21,<3".
  std::string marker;
};

}  // namespace envpack::python
