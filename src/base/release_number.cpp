#include "base/release_number.hpp"

#include <charconv>

namespace envpack {

std::optional<ReleaseNumber> ReleaseNumber::parse(std::string_view text) {
  ReleaseNumber release;
  const char* at = text.begin();
  for (unsigned& number : release.numbers) {
    const auto [end, error] = std::from_chars(at, text.end(), number);
    if (error != std::errc() && at == text.begin()) return std::nullopt;
    if (error != std::errc() || end == text.end() || *end != '.') break;
    at = end + 1;
  }
  return release;
}

}  // namespace envpack
