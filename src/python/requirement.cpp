#include "python/requirement.hpp"

#include <tuple>

#include "base/text.hpp"
#include "python/distribution.hpp"

namespace envpack::python {
namespace {

/// A version as PEP 440 orders it, without its local part.
struct PackageVersion {
  static std::optional<PackageVersion> parse(std::string_view given);

  auto order(std::size_t length) const {
    std::vector<std::int64_t> padded = release;
    padded.resize(length);
    // A bare development release comes before any pre-release.
    const int rank = stage == kFinal && post < 0 && dev != kNoDev ? -1 : stage;
    return std::tuple(epoch, padded, rank, stage_number, post, dev);
  }
  bool starts_with(const PackageVersion& start, std::size_t count) const {
    return epoch == start.epoch && std::get<1>(order(count)) == std::get<1>(start.order(count));
  }

  static constexpr int kFinal = 3;
  static constexpr std::int64_t kNoDev = INT64_MAX;
  std::int64_t epoch = 0;
  std::vector<std::int64_t> release;
  int stage = kFinal;  ///< Alpha, beta and release candidate come before.
  std::int64_t stage_number = 0;
  std::int64_t post = -1;
  std::int64_t dev = kNoDev;
};

std::string_view take_while(std::string_view& text, bool (*test)(char)) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, test));
  text.remove_prefix(taken.size());
  return taken;
}

bool is_name_separator(char c) {
  return contains("-_.", c);
}

std::optional<PackageVersion> PackageVersion::parse(std::string_view given) {
  const std::string lower = lowercase(trim(given.substr(0, given.find('+'))));
  std::string_view text = lower;
  if (text.starts_with('v')) text.remove_prefix(1);
  PackageVersion version;
  if (const std::size_t mark = text.find('!'); mark != npos) {
    version.epoch = parse_integer(text.substr(0, mark)).value_or(0);
    text.remove_prefix(mark + 1);
  }
  for (;; text.remove_prefix(1)) {
    const auto number = parse_integer(take_while(text, is_digit));
    if (!number) return std::nullopt;
    version.release.push_back(*number);
    if (text.size() < 2 || text[0] != '.' || !is_digit(text[1])) break;
  }
  while (!text.empty()) {
    const std::size_t before = text.size();
    take_while(text, is_name_separator);
    const std::string_view label = take_while(text, is_letter);
    take_while(text, is_name_separator);
    const std::int64_t number = parse_integer(take_while(text, is_digit)).value_or(0);
    if (text.size() == before) return std::nullopt;
    if (label == "dev") {
      version.dev = number;
    } else if (is_one_of(label, {"", "post", "rev", "r"})) {
      version.post = number;
    } else {
      version.stage = label[0] == 'a' ? 0 : label[0] == 'b' ? 1 : 2;
      version.stage_number = number;
    }
  }
  return version;
}

bool is_operator_character(char c) {
  return contains("<>=!~", c);
}

/// Nothing unless both are versions.
std::optional<bool> compare_versions(std::string_view have, std::string_view relation,
                                     std::string_view wanted) {
  const bool is_pattern = wanted.ends_with(".*");
  const auto left = PackageVersion::parse(have);
  const auto right = PackageVersion::parse(wanted.substr(0, wanted.size() - (is_pattern ? 2 : 0)));
  if (!left || !right) return std::nullopt;
  const std::size_t length = std::max(left->release.size(), right->release.size());
  const bool is_less = left->order(length) < right->order(length);
  const bool is_equal = is_pattern ? left->starts_with(*right, right->release.size())
                                   : left->order(length) == right->order(length);
  if (relation == "~=") return !is_less && left->starts_with(*right, right->release.size() - 1);
  if (relation == "!=") return !is_equal;
  return is_equal ? contains(relation, '=') : relation.starts_with(is_less ? '<' : '>');
}

class Marker {
 public:
  struct Invalid {};

  Marker(std::string_view text, const MarkerValues& values) : rest_(text), values_(values) {}

  bool holds() {
    const bool result = any(0);
    if (!trim(rest_).empty()) throw Invalid();
    return result;
  }

 private:
  bool take(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool any(int depth) {
    bool result = all(depth);
    while (take("or")) result = all(depth) || result;
    return result;
  }

  bool all(int depth) {
    bool result = one(depth);
    while (take("and")) result = one(depth) && result;
    return result;
  }

  bool one(int depth) {
    constexpr int kDeepestMarker = 50;
    if (!take("(")) return comparison();
    if (depth > kDeepestMarker) throw Invalid();
    const bool result = any(depth + 1);
    if (!take(")")) throw Invalid();
    return result;
  }

  bool comparison() {
    is_extra_ = false;
    const std::string_view left = operand();
    const bool is_negated = take("not");
    if (take("in")) return contains(operand(), left) != is_negated;
    const std::string_view relation = take_while(rest_, is_operator_character);
    const std::string_view right = operand();
    if (relation.empty() || is_negated) throw Invalid();
    if (is_extra_) return (normalize_name(left) == normalize_name(right)) == (relation == "==");
    if (const auto result = compare_versions(left, relation, right)) return *result;
    return (left == right) == (relation != "!=") && contains(relation, '=');
  }

  std::string_view operand() {
    rest_ = trim(rest_);
    if (rest_.starts_with('"') || rest_.starts_with('\'')) {
      const std::size_t end = rest_.find(rest_[0], 1);
      if (end == npos) throw Invalid();
      return std::exchange(rest_, rest_.substr(end + 1)).substr(1, end - 1);
    }
    const auto found = values_.find(take_while(rest_, is_word_character));
    if (found == values_.end()) throw Invalid();
    is_extra_ = is_extra_ || found->first == "extra";
    return found->second;
  }

  std::string_view rest_;
  const MarkerValues& values_;
  bool is_extra_ = false;
};

}  // namespace

std::optional<Requirement> Requirement::parse(std::string_view text) {
  text = trim(text);
  Requirement requirement{normalize_name(
      take_while(text, [](char c) { return is_word_character(c) || is_name_separator(c); }))};
  if (requirement.name.empty()) return std::nullopt;
  text = trim(text);
  if (const std::size_t end = text.find(']'); text.starts_with('[') && end != npos) {
    for (const std::string_view extra : split(text.substr(1, end - 1), ','))
      requirement.extras.push_back(normalize_name(trim(extra)));
    text = trim(text.substr(end + 1));
  }
  // A URL may hold a semicolon.
  const std::size_t end = text.starts_with('@') ? text.find(" ;") : text.find(';');
  if (end != npos) requirement.marker = trim(text.substr(text.find(';', end) + 1));
  for (const char c : text.substr(0, text.starts_with('@') ? 0 : end)) {
    if (!contains("() \t", c)) requirement.specifiers += c;
  }
  return requirement;
}

bool Requirement::applies(const MarkerValues& values) const {
  try {
    return marker.empty() || Marker(marker, values).holds();
  } catch (const Marker::Invalid&) {
    return false;
  }
}

bool Requirement::accepts(std::string_view version) const {
  return std::ranges::all_of(split(specifiers, ','), [&](std::string_view specifier) {
    const std::string_view relation = take_while(specifier, is_operator_character);
    return relation.empty() || compare_versions(version, relation, specifier).value_or(true);
  });
}

}  // namespace envpack::python
