#include "relocate/prefix_matcher.hpp"

#include <algorithm>

#include "base/entry_path.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"

namespace envpack::relocate {
namespace {

bool is_name_character(char c) {
  return is_word_character(c) || contains(".-+~@", c) || (c & 0x80) != 0;
}

bool starts_a_path(std::string_view before, std::string_view prefix, MatchContext context) {
  before = before.substr(before.size() - std::min(before.size(), PrefixMatcher::kLookBehind));
  std::size_t start = before.size();
  while (start > 0 && (is_name_character(before[start - 1]) || before[start - 1] == '/')) --start;
  const std::string_view word = before.substr(start);
  before = before.substr(0, start);

  if (word.empty() || word == "@") return true;
  if (word.find_first_not_of('/') == npos) {  // file:///opt/env, but not https://opt/env
    return word != "/" || !before.ends_with(':');
  }
  if (contains(word, '/')) return false;
  if (word[0] == '-' && std::ranges::all_of(word.substr(1), is_letter)) return true;  // -I, ${X:-
  if (word.size() == 1 && is_letter(word[0]) && before.ends_with('\\'))
    return true;  // "\n/opt/env"
  // Conda replaces its placeholder wherever it stands, as after the \fB of a manual page.
  if (context.certain && prefix.rfind('/') != 0 && !is_system_prefix(prefix)) return true;
  return context.binary && word.back() != '.';
}

bool ends_a_name(std::string_view after) {
  if (after.starts_with('.')) after.remove_prefix(1);  // The end of a sentence.
  return after.empty() || !is_name_character(after[0]);
}

// A prefix of one name, such as "/app", may be a URL's route. It counts only before bin, lib, etc.
bool could_mean_the_environment(std::string_view prefix, std::string_view after) {
  if (prefix.rfind('/') != 0) return true;
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"/bin", "/etc", "/include", "/lib", "/lib64",
                                              "/libexec", "/sbin", "/share", "/ssl"},
      [&](std::string_view top) {
        return after.starts_with(top) && ends_a_name(after.substr(top.size()));
      });
}

}  // namespace

std::vector<Patch> replace_each(std::span<const Match> matches, std::string_view replacement) {
  std::vector<Patch> patches;
  for (const Match& match : matches) {
    patches.push_back({match.offset, match.length, std::string(replacement)});
  }
  return patches;
}

bool is_system_prefix(std::string_view prefix) {
  return is_one_of(prefix, {"/usr", "/usr/local", "/opt", "/opt/local", "/tmp", "/var", "/srv"});
}

PrefixMatcher::PrefixMatcher(const std::vector<std::string>& prefixes) {
  for (const std::string& prefix : prefixes) {
    if (prefix.size() < 2 || prefix[0] != '/') continue;
    for (const std::string& form : {prefix, percent_encode(prefix)}) {
      if (std::ranges::count(prefixes_, form) == 0) prefixes_.push_back(form);
    }
  }
  std::ranges::stable_sort(prefixes_, std::greater<>(), &std::string::size);
}

bool PrefixMatcher::may_occur_in(std::string_view bytes, bool certain) const {
  return std::ranges::any_of(prefixes_, [&](const std::string& prefix) {
    return (certain || !is_system_prefix(prefix)) && fast_find(bytes, prefix) != npos;
  });
}

std::vector<Match> PrefixMatcher::find(std::string_view bytes, MatchContext context) const {
  std::vector<Match> found;
  for (const std::string& prefix : prefixes_) {
    if (!context.certain && is_system_prefix(prefix)) continue;
    for (auto at = fast_find(bytes, prefix); at != npos; at = fast_find(bytes, prefix, at + 1)) {
      const std::string_view after = bytes.substr(at + prefix.size());
      if (ends_a_name(after) && starts_a_path(bytes.substr(0, at), prefix, context) &&
          (context.certain || could_mean_the_environment(prefix, after))) {
        found.push_back({at, prefix.size()});
      }
    }
  }
  std::ranges::stable_sort(found, {}, &Match::offset);
  std::vector<Match> apart;
  for (const Match& match : found) {
    if (apart.empty() || match.offset >= apart.back().end()) apart.push_back(match);
  }
  return apart;
}

std::size_t PrefixMatcher::leading_length(std::string_view path) const {
  for (const std::string& prefix : prefixes_) {
    if (path == prefix || is_under(path, prefix)) return prefix.size();
  }
  return 0;
}

std::optional<std::string> PrefixMatcher::entry_named_by(std::string_view path) const {
  const std::size_t length = leading_length(path);
  return length == 0 ? std::nullopt : normalize_path(path.substr(length));
}

}  // namespace envpack::relocate
