#include "base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <charconv>
#include <cmath>
#include <cstring>

namespace envpack {
namespace {

constexpr std::string_view kWhiteSpace = " \t\r\n\f\v";

}  // namespace

std::uint64_t parse_size(std::string_view given, std::string_view what) {
  const std::string text = lowercase(trim(given));
  double amount = -1;
  const char* end =
      std::from_chars(text.data(), text.data() + text.size(), amount, std::chars_format::fixed).ptr;
  const std::string_view unit = trim(end);
  const std::size_t power = unit.empty() ? npos : std::string_view("kmgt").find(unit[0]);
  const std::string_view rest = unit.substr(power == npos ? 0 : 1);
  const bool binary = power != npos && is_one_of(rest, {"i", "ib"});
  amount *= std::pow(binary ? 1024 : 1000, power == npos ? 0 : power + 1);
  if (!(amount >= 0 && amount < 1e18) || (!binary && !is_one_of(rest, {"", "b"}))) {
    throw UsageError(fmt::format("cannot use {} {}", what, given), "it is not a size",
                     "give one such as 500MB or 1.5GiB");
  }
  return static_cast<std::uint64_t>(std::llround(amount));
}

bool matches_pattern(const std::string& pattern, const std::string& text) {
  return ::fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (std::size_t end = text.find(separator); end != npos; end = text.find(separator)) {
    fields.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  fields.push_back(text);
  return fields;
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> result;
  for (text = trim(text); !text.empty(); text = trim(text.substr(result.back().size()))) {
    result.push_back(text.substr(0, text.find_first_of(kWhiteSpace)));
  }
  return result;
}

std::vector<std::string_view> lines(std::string_view text) {
  // Python and YAML also end a line at a lone carriage return.
  const char end = text.find('\n') == npos ? '\r' : '\n';
  std::vector<std::string_view> result = split(without_bom(text), end);
  if (result.back().empty()) result.pop_back();
  for (std::string_view& line : result) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return result;
}

std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kWhiteSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kWhiteSpace) + 1);
}

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", digits, noun)
                        : fmt::format("{} {}", digits, plural);
}

UsageError unknown_choice(std::string_view noun, std::string_view name,
                          const std::vector<std::string_view>& choices) {
  return UsageError(fmt::format("there is no {} named {}", noun, name), "",
                    fmt::format("choose from: {}", fmt::join(choices, ", ")));
}

std::string and_more(std::size_t count) {
  return count <= 1 ? "" : "and " + std::to_string(count - 1) + " more";
}

// Every byte of an environment passes through here, and glibc's memmem is not vectorised. Testing
// the needle's first and last byte at 64 positions at once leaves very few to compare in full.
std::size_t fast_find(std::string_view text, std::string_view needle, std::size_t from) {
  using Bytes = char __attribute__((vector_size(16)));
  using Halves = std::uint64_t __attribute__((vector_size(16)));
  constexpr std::size_t kStride = 4 * sizeof(Bytes);
  if (needle.empty()) return text.find(needle, from);
  const auto load = [&](std::size_t at) {
    Bytes bytes;
    std::memcpy(&bytes, text.data() + at, sizeof bytes);
    return bytes;
  };
  const Bytes first = Bytes{} + needle.front();
  const Bytes last = Bytes{} + needle.back();
  const std::size_t reach = needle.size() - 1;
  const auto hits = [&](std::size_t at) {
    return reinterpret_cast<Halves>((load(at) == first) & (load(at + reach) == last));
  };
  for (; from + kStride + reach <= text.size(); from += kStride) {
    const Halves any = hits(from) | hits(from + 16) | hits(from + 32) | hits(from + 48);
    if ((any[0] | any[1]) == 0) continue;
    const std::size_t at = text.substr(from, kStride + reach).find(needle);
    if (at != npos) return from + at;
  }
  return text.find(needle, from);
}

std::uint64_t from_little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) {
    value = value << 8 | static_cast<unsigned char>(*byte);
  }
  return value;
}

std::string to_little_endian(std::uint64_t value, std::size_t width) {
  std::string bytes;
  for (; bytes.size() < width; value >>= 8) bytes += static_cast<char>(value & 0xFF);
  return bytes;
}

}  // namespace envpack
