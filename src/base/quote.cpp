#include "base/quote.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace envpack {
namespace {

/// The length of the printable UTF-8 character that starts `text`, or 0.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  char32_t code = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | static_cast<char32_t>(byte & 0x3F);
  }
  const char32_t lowest = length == 2 ? 0xA0 : length == 3 ? 0x800 : 0x10000;
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  const bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  const bool outside_xml = code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
  return code < lowest || surrogate || reorders || outside_xml ? 0 : length;
}

std::string escape_all_but(std::string_view text, std::string_view plain, std::string_view lead) {
  std::string result;
  for (const char c : text) {
    if (is_word_character(c) || contains(plain, c)) {
      result += c;
    } else {
      result += fmt::format("{}{:02X}", lead, static_cast<unsigned char>(c));
    }
  }
  return result;
}

}  // namespace

bool is_safe_prefix(std::string_view path) {
  return printable(path) == path && path.find_first_of(kUnsafeInPrefix) == npos;
}

std::string shell_quote(std::string_view text) {
  const auto is_plain = [](char c) { return is_word_character(c) || contains("/.-+:,=@%", c); };
  if (!text.empty() && text[0] != '=' && std::ranges::all_of(text, is_plain)) {
    return std::string(text);
  }
  return "'" + replace_all(text, "'", "'\\''") + "'";
}

std::string fish_quote(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string python_bytes(std::string_view text) {
  return "b\"" + escape_all_but(text, " /.-+:,=@%", "\\x") + "\"";
}

std::vector<std::string> python_strings(std::string_view line) {
  std::vector<std::string> values;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (quote == 0) {
      if (line[at] != '\'' && line[at] != '"') continue;
      quote = line[at];
      values.emplace_back();
    } else if (line[at] == quote) {
      quote = 0;
    } else {
      values.back() += line[at] == '\\' && at + 1 < line.size() ? line[++at] : line[at];
    }
  }
  return values;
}

std::string xml_text(std::string_view text) {
  std::string result = replace_all(printable(text), "&", "&amp;");
  return replace_all(replace_all(replace_all(result, "<", "&lt;"), ">", "&gt;"), "\"", "&quot;");
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) {
      result += "\\x" + to_hex(text.substr(0, 1));
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string percent_encode(std::string_view text) {
  return escape_all_but(text, "/.-~+", "%");
}

std::string percent_decode(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      result += static_cast<char>(byte);
      i += 2;
    } else {
      result += text[i];
    }
  }
  return result;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  result.reserve(2 * bytes.size());
  for (const char byte : bytes) {
    result += kDigits[byte >> 4 & 0xF];
    result += kDigits[byte & 0xF];
  }
  return result;
}

}  // namespace envpack
