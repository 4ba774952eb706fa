#pragma once

#include <string>
#include <string_view>
#include <vector>

// Arbitrary bytes, written so that each destination takes them as text and nothing else.
namespace envpack {

/// A prefix is written, unquoted, into scripts, settings and search paths of every kind. So it may
/// hold none of these, and nothing that printable() would escape.
inline constexpr std::string_view kUnsafeInPrefix = "\"'`$\\:;&|<>()*?[]{}#!";
bool is_safe_prefix(std::string_view path);

/// One word of a POSIX shell.
std::string shell_quote(std::string_view text);
/// One word of the fish shell.
std::string fish_quote(std::string_view text);
/// An ASCII bytes literal for Python 2 and 3.
std::string python_bytes(std::string_view text);
/// The values of the string literals in a line that Python's repr() wrote.
std::vector<std::string> python_strings(std::string_view line);
/// Valid UTF-8 with no control characters: anything else becomes \xNN.
std::string printable(std::string_view text);
/// The same for the text or an attribute of XML.
std::string xml_text(std::string_view text);
/// As in the path of a URL: all but letters, digits and "/._-~+" becomes %NN.
std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);
std::string to_hex(std::string_view bytes);

}  // namespace envpack
