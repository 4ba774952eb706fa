#include "python/version.hpp"

#include "base/release_number.hpp"
#include "base/text.hpp"

namespace envpack::python {

std::optional<Version> Version::parse(std::string_view text) {
  const auto release = ReleaseNumber::parse(text);
  const std::size_t dot = text.find('.');
  if (!release || dot == npos || !ReleaseNumber::parse(text.substr(dot + 1))) return std::nullopt;
  return Version{release->numbers[0], release->numbers[1]};
}

bool is_interpreter_name(std::string_view name) {
  if (name.starts_with("pypy")) return name.find_first_not_of("0123456789.", 4) == npos;
  return name.starts_with("python") && name.find_first_not_of("0123456789.dmtu", 6) == npos;
}

std::optional<Version> version_in_name(std::string_view name) {
  if (!is_interpreter_name(name)) return std::nullopt;
  return Version::parse(name.substr(name.starts_with("pypy") ? 4 : 6));
}

}  // namespace envpack::python
