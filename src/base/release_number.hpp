#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string_view>

namespace envpack {

/// The leading numbers of a version such as "2.17" or "2.2.0rc1". Missing ones count as 0.
struct ReleaseNumber {
  /// Nothing unless the text starts with a number.
  static std::optional<ReleaseNumber> parse(std::string_view text);
  /// For text that is known to be one. Any other gives 0.
  static ReleaseNumber of(std::string_view text) { return parse(text).value_or(ReleaseNumber()); }

  ReleaseNumber minor_release() const { return {{numbers[0], numbers[1], 0}}; }
  auto operator<=>(const ReleaseNumber&) const = default;  // NOLINT(modernize-use-nullptr)

  std::array<unsigned, 3> numbers{};
};

}  // namespace envpack
