#pragma once

#include <string>
#include <string_view>

#include "relocate/relocation.hpp"

namespace envpack::relocate {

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
