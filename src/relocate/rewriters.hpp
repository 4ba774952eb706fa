#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "relocate/relocation.hpp"

namespace envpack::relocate {

/// A text file that names the build prefix after its shebang, if it has one.
struct TextFile {
  std::string_view text;
  std::span<const Match> matches;
  const FileTraits& traits;
  const Relocation& relocation;
};

/// Replaces the build prefix in one kind of text file.
struct Rewriter {
  std::string_view files;   ///< Which, for the manual.
  std::string_view result;  ///< What the prefix becomes, for the manual.
  bool (*applies_to)(std::string_view path);
  /// Nothing leaves the file to the next rewriter that applies.
  std::optional<std::vector<Patch>> (*rewrite)(const TextFile& file);
  /// In these files even a prefix such as /usr/local means the environment.
  bool is_certain = false;
};

/// In the order in which they are tried.
std::span<const Rewriter> all_rewriters();

std::vector<Patch> rewrite_text(const TextFile& file);
/// For a script that never names the prefix, and may still need the environment to be active.
std::vector<Patch> activate_in_script(const TextFile& file);
/// See MatchContext::certain.
bool names_prefix_for_certain(const FileTraits& file);

enum class Quoting : char {
  bare,
  expanding,  ///< In double quotes, or a here-document that expands variables.
  single,
  literal,  ///< Nothing can be expanded here: a quoted here-document, $'...', after a backslash.
};

/// How each byte of a shell script is quoted. Nothing if the script cannot be followed for sure.
std::optional<std::vector<Quoting>> shell_quoting(std::string_view script);

}  // namespace envpack::relocate
