#include "relocate/text_forms.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/entry_path.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "relocate/script_header.hpp"
#include "relocate/shebang.hpp"
#include "relocate/shell_quoting.hpp"

namespace envpack {
namespace {

constexpr std::string_view kRootVariable = "_envpack_root";

std::vector<Patch> replace_each(std::span<const Match> matches, std::string_view replacement) {
  std::vector<Patch> patches;
  for (const Match& match : matches) {
    patches.push_back({match.offset, match.length, std::string(replacement)});
  }
  return patches;
}

std::string way_to_root(const FileTraits& file) {
  return relative_path(parent_of(file.path), "");
}

std::vector<Patch> rewrite_sysconfig_data(std::string_view text, std::span<const Match> matches,
                                          const FileTraits& file) {
  std::vector<Patch> patches = replace_each(matches, "@ENVPACK_ROOT@");
  patches.push_back({text.size(), 0,
                     fmt::format(R"(

def _relocate(variables):
    import os
    here = os.path.dirname(os.path.realpath(__file__))
    root = os.path.normpath(os.path.join(here, "{}"))
    for name, value in list(variables.items()):
        if isinstance(value, str):
            variables[name] = value.replace("@ENVPACK_ROOT@", root)


_relocate(build_time_vars)
)",
                                 way_to_root(file))});
  return patches;
}

// site.py takes a line as a path from the file's own directory, unless the line is an import.
std::vector<Patch> rewrite_path_file(std::string_view text, std::span<const Match> matches,
                                     const FileTraits& file, const Relocation& relocation) {
  std::vector<Patch> patches = replace_each(matches, relocation.replacement);
  for (Patch& patch : patches) {
    const std::string_view before = without_bom(text.substr(0, patch.offset));
    if (before.empty() || before.ends_with('\n')) patch.bytes = way_to_root(file);
  }
  return patches;
}

/// Puts a variable in place of each match. Nothing if the script's quoting cannot be followed.
std::optional<std::vector<Patch>> expand_in_shell(std::string_view script,
                                                  std::span<const Match> matches,
                                                  std::string_view variable,
                                                  const Relocation& relocation) {
  const auto quoting = shell_quoting(script);
  if (!quoting) return std::nullopt;
  std::vector<Patch> patches = replace_each(matches, relocation.replacement);
  for (Patch& patch : patches) {
    switch ((*quoting)[patch.offset]) {
      case Quoting::bare: patch.bytes = fmt::format(R"("${{{}}}")", variable); break;
      case Quoting::expanding: patch.bytes = fmt::format("${{{}}}", variable); break;
      case Quoting::single: patch.bytes = fmt::format(R"('"${{{}}}"')", variable); break;
      case Quoting::literal: break;
    }
  }
  return patches;
}

/// Such a script is also read by Tcl, Perl or the like, to which more shell code is an error.
bool hands_itself_to_another_language(std::string_view script) {
  return std::ranges::any_of(lines(script.substr(0, 2048)), [](std::string_view line) {
    return contains(line, "exec") && (contains(line, " \"$0\"") || contains(line, " $0"));
  });
}

std::optional<std::vector<Patch>> rewrite_shell_script(std::string_view script,
                                                       std::span<const Match> matches,
                                                       const FileTraits& file,
                                                       const Relocation& relocation) {
  const auto shebang = parse_shebang(script, relocation.prefixes);
  if (!file.executable || !shebang || !is_shell_name(name_of(shebang->interpreter)) ||
      matches.front().offset < shebang->length || contains(script, kRootVariable) ||
      hands_itself_to_another_language(script)) {
    return std::nullopt;
  }
  auto patches = expand_in_shell(script, matches, kRootVariable, relocation);
  if (!patches) return std::nullopt;
  // It shares the second line, so line numbers stay. $0 is wrong in a script that was sourced or
  // copied elsewhere, hence the check.
  const std::string find_root = fmt::format(
      R"({0}=$(command -p readlink -f -- "${{BASH_SOURCE:-$0}}" || :); {0}=${{{0}%{1}}}; )"
      R"([ -d "${0}/{2}" ] || {0}='{3}'; )",
      kRootVariable, pattern_up_to_root(file.path), kManifestDirectory, relocation.replacement);
  patches->insert(patches->begin(), {shebang->length, 0, find_root});
  return patches;
}

std::optional<std::vector<Patch>> relative_form(std::string_view text,
                                                std::span<const Match> matches,
                                                const FileTraits& file,
                                                const Relocation& relocation) {
  if (is_sysconfig_data(file.path) && contains(text, "build_time_vars")) {
    return rewrite_sysconfig_data(text, matches, file);
  }
  if (file.path.ends_with(".pc")) return replace_each(matches, "${pcfiledir}/" + way_to_root(file));
  if (file.path.ends_with(".pth")) return rewrite_path_file(text, matches, file, relocation);
  if (is_under(file.path, "etc/conda") && file.path.ends_with(".sh")) {
    return expand_in_shell(text, matches, "CONDA_PREFIX", relocation);
  }
  return rewrite_shell_script(text, matches, file, relocation);
}

}  // namespace

bool is_sysconfig_data(std::string_view path) {
  return name_of(path).starts_with("_sysconfigdata") && path.ends_with(".py");
}

std::vector<Patch> rewrite_text(std::string_view text, std::span<const Match> matches,
                                const FileTraits& file, const Relocation& relocation) {
  if (!matches.empty() && relocation.mode != Relocation::Mode::ordinary) {
    if (auto patches = relative_form(text, matches, file, relocation)) return std::move(*patches);
  }
  return replace_each(matches, relocation.replacement);
}

}  // namespace envpack
