#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace envpack {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      diagonal = std::exchange(row[at], std::min({row[at] + 1, row[at - 1] + 1,
                                                  diagonal + (letter == b[at - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> suggestion(std::string_view typed,
                                      const std::vector<std::string>& choices) {
  const std::string word = lowercase(typed.substr(0, 64));
  const std::string_view stem =
      std::string_view(word).substr(std::min(word.find_first_not_of('-'), word.size()));
  const auto distance = [&](const std::string& choice) {
    const std::size_t edits = edit_distance(word, choice);
    return stem.size() >= 4 && contains(choice, stem) ? std::min<std::size_t>(edits, 2) : edits;
  };
  const auto best = std::ranges::min_element(choices, {}, distance);
  if (best == choices.end() || distance(*best) > std::max<std::size_t>(2, word.size() / 4) ||
      distance(*best) >= stem.size())
    return std::nullopt;
  return "did you mean " + *best + "?";
}

}  // namespace envpack
