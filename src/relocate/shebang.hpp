#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "relocate/relocation.hpp"

namespace envpack::relocate {

/// How much of a script is enough to read its shebang.
inline constexpr std::size_t kShebangReach = 8192;

struct Shebang {
  std::string interpreter;  ///< A bare name if the script finds it through `env` or beside itself.
  std::string flags;
  std::size_t length = 0;  ///< Of all the lines that it takes up, with their line ends.
  bool through_env = false;
};

/// Also reads the /bin/sh preambles that pip, conda and uv write for long paths. `prefixes` lets it
/// recognise an interpreter whose path has a space.
std::optional<Shebang> parse_shebang(std::string_view head, const PrefixMatcher& prefixes = {});

bool is_shell_name(std::string_view name);
/// Whether a node could be expected to have an interpreter there.
bool is_system_interpreter(std::string_view path);

/// Makes a script start the archive's own interpreter. At most one patch, at offset 0.
Rewrite rewrite_shebang(std::string_view head, const FileTraits& file,
                        const Relocation& relocation);

struct Script {
  std::string_view path;
  std::string_view interpreter;  ///< Its path in the archive.
  std::string_view flags;
  std::string_view coding_line;  ///< With its line end.
};

/// The lines that start a script's interpreter, wherever the archive has landed.
std::string script_header(const Script& script, const Relocation& relocation);

/// Whether the header for this interpreter needs nothing but /bin/sh.
bool has_portable_header(std::string_view interpreter_name);

/// The shell pattern that, cut from the end of the real path of `path`, leaves the root.
std::string pattern_up_to_root(std::string_view path);

/// A shell command that becomes `program` of the archive, from the script at `path`. More
/// arguments may follow it.
std::string exec_from_root(std::string_view path, std::string_view program);

}  // namespace envpack::relocate
