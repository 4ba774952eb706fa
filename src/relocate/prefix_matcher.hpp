#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/patch.hpp"

namespace envpack::relocate {

struct Match {
  std::size_t offset = 0;
  std::size_t length = 0;

  std::size_t end() const { return offset + length; }
  bool operator==(const Match&) const = default;
};

struct MatchContext {
  /// In a binary, the byte before a string can be anything.
  bool binary = false;
  /// The file is known to have been given the prefix at install time, so even a prefix such as
  /// /usr/local is meant as the environment there.
  bool certain = false;
};

/// Finds the build prefix, under any of the paths that it has had, where it stands as the start of
/// a path.
class PrefixMatcher {
 public:
  /// How far before a match its surroundings are examined.
  static constexpr std::size_t kLookBehind = 256;

  PrefixMatcher() = default;
  explicit PrefixMatcher(const std::vector<std::string>& prefixes);

  /// A quick test that is true whenever find() would find something.
  bool may_occur_in(std::string_view bytes, bool certain) const;
  /// In order, not overlapping.
  std::vector<Match> find(std::string_view bytes, MatchContext context = {}) const;
  /// The length of the build prefix that `path` starts with, as whole components. 0 if none.
  std::size_t leading_length(std::string_view path) const;
  /// The entry that an absolute path names, if the path is in the prefix.
  std::optional<std::string> entry_named_by(std::string_view path) const;

 private:
  std::vector<std::string> prefixes_;  ///< Longest first.
};

std::vector<Patch> replace_each(std::span<const Match> matches, std::string_view replacement);

/// Whether files name this directory without meaning the environment in it, as with /usr/local.
bool is_system_prefix(std::string_view prefix);

}  // namespace envpack::relocate
