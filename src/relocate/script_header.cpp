// A shebang must be an absolute path, so a script that finds its interpreter has to start as a
// shell script. The shell's part is one line that begins with a form feed and "#". Python, Perl,
// Ruby, R and Tcl skip the form feed and see a comment. The shell sees a command that does not
// exist, and goes on to the next. Docstrings and "from __future__" are not disturbed.
#include <fmt/format.h>

#include "base/entry_path.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "relocate/shebang.hpp"

namespace envpack::relocate {
namespace {

constexpr std::size_t kLongestShebang = 127;  // Before Linux 5.1.

bool skips_to_own_shebang(std::string_view name) {
  return name.starts_with("perl") || name.starts_with("ruby");
}

std::string launch_command(const Script& script, std::string_view flags) {
  std::string command = exec_from_root(script.path, script.interpreter);
  for (const std::string_view flag : words(flags)) command += " " + shell_quote(flag);
  return command + R"( "$0" "$@")";
}

}  // namespace

bool has_portable_header(std::string_view name) {
  return python::is_interpreter_name(name) || skips_to_own_shebang(name) || name == "Rscript" ||
         name.starts_with("tclsh") || name.starts_with("wish");
}

std::string pattern_up_to_root(std::string_view path) {
  std::string pattern;
  for (; !path.empty(); path = parent_of(path)) pattern += "/*";
  return pattern;
}

// `command -p` finds readlink whatever PATH is.
std::string exec_from_root(std::string_view path, std::string_view program) {
  return fmt::format(R"(_self=$(command -p readlink -f -- "$0");exec "${{_self%{}}}"/{})",
                     pattern_up_to_root(path), shell_quote(program));
}

std::string script_header(const Script& script, const Relocation& relocation) {
  const std::string_view name = name_of(script.interpreter);
  // The prefix may also stand among the flags, as in "perl -I/prefix/lib".
  const std::string flags = apply_patches(
      script.flags, replace_each(relocation.prefixes.find(script.flags), relocation.replacement));
  const std::string tail = flags.empty() ? "\n" : " " + flags + "\n";
  if (relocation.mode == Relocation::Mode::ordinary) {
    const std::string line =
        fmt::format("#!{}/{}{}", relocation.replacement, script.interpreter, tail);
    if (line.size() <= kLongestShebang && words(script.interpreter).size() == 1) {
      return line + std::string(script.coding_line);
    }
  }
  if (!has_portable_header(name)) {
    // Any interpreter skips the first line, so everything goes there. This takes coreutils 8.30.
    return fmt::format("#!/usr/bin/env -S /bin/sh -c {}\n",
                       fish_quote(launch_command(script, flags)));
  }
  // Perl and Ruby hand a script back to the shell if its shebang names one, unless -x sends them
  // on to a shebang of their own.
  const bool skips = skips_to_own_shebang(name);
  return fmt::format("#!/bin/sh\n{}\f#/ 2>/dev/null;{}\n{}", script.coding_line,
                     launch_command(script, skips ? "-x" : flags),
                     skips ? fmt::format("#!{}{}", name.substr(0, 4), tail) : "");
}

}  // namespace envpack::relocate
