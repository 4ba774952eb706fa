#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cluster/spark_settings.hpp"

namespace envpack::cluster {
namespace {

constexpr std::string_view kBlank = " \t\f";

std::string_view after_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kBlank), text.size()));
}

/// Takes a run of \uXXXX off the front, which JSON spells the same way.
std::string take_unicode_escapes(std::string_view& text) {
  std::size_t length = 0;
  while (length < text.size() && text.substr(length).starts_with("\\u")) length += 6;
  const auto decoded =
      nlohmann::json::parse('"' + std::string(text.substr(0, length)) + '"', nullptr, false);
  if (length > text.size() || !decoded.is_string())
    throw Error("", "it has a \\u escape that is not valid");
  text.remove_prefix(length);
  return decoded;
}

/// Takes text off the front, up to the first of `ends` that is not escaped.
std::string take_unescaped(std::string_view& text, std::string_view ends) {
  std::string value;
  while (!text.empty() && !contains(ends, text[0])) {
    if (text.starts_with("\\u")) {
      value += take_unicode_escapes(text);
      continue;
    }
    const bool is_escape = text[0] == '\\' && text.size() > 1;
    const std::size_t control = is_escape ? std::string_view("tnrf").find(text[1]) : npos;
    value += control != npos ? "\t\n\r\f"[control] : text[is_escape ? 1 : 0];
    text.remove_prefix(is_escape ? 2 : 1);
  }
  return value;
}

std::pair<std::string, std::string> parse_property(std::string_view line) {
  std::string key = take_unescaped(line, " \t\f=:");
  line = after_blanks(line);
  if (line.starts_with('=') || line.starts_with(':')) line.remove_prefix(1);
  return {std::move(key), std::string(trim(take_unescaped(line, "")))};
}

}  // namespace

Properties parse_properties(std::string_view text) {
  Properties properties;
  std::string joined;
  for (std::string_view line : lines(text)) {
    line = after_blanks(line);
    if (joined.empty() && (line.empty() || contains("#!", line[0]))) continue;
    const bool continues = (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
    joined += line.substr(0, line.size() - (continues ? 1 : 0));
    if (!continues) properties.push_back(parse_property(std::exchange(joined, {})));
  }
  if (!joined.empty()) properties.push_back(parse_property(joined));
  return properties;
}

Properties read_properties(const fs::path& file) {
  const std::string text = read_file_if_present(file).value_or("");
  try {
    return parse_properties(text);
  } catch (const Error& error) {
    throw Error("cannot read " + file.string(), error.cause(), "correct the file");
  }
}

Properties hadoop_settings_in(const Properties& settings) {
  constexpr std::string_view kStart = "spark.hadoop.";
  Properties found;
  for (const auto& [key, value] : settings) {
    if (key.starts_with(kStart)) found.emplace_back(key.substr(kStart.size()), value);
  }
  return found;
}

}  // namespace envpack::cluster
