// The one table of rewriters for text files. It feeds relocate_file() and docs/reference.md.
#include "relocate/rewriters.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/entry_path.hpp"
#include "base/text.hpp"
#include "python/layout.hpp"
#include "relocate/shebang.hpp"

namespace envpack::relocate {
namespace {

using Patches = std::optional<std::vector<Patch>>;

constexpr std::string_view kRootVariable = "_envpack_root";

std::string way_to_root(const TextFile& file) {
  return relative_path(parent_of(file.traits.path), "");
}

Patches use_replacement(const TextFile& file) {
  return replace_each(file.matches, file.relocation.replacement);
}

Patches rewrite_sysconfig_data(const TextFile& file) {
  if (!contains(file.text, "build_time_vars")) return std::nullopt;
  std::vector<Patch> patches = replace_each(file.matches, "@ENVPACK_ROOT@");
  patches.push_back({file.text.size(), 0,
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

Patches rewrite_pkg_config(const TextFile& file) {
  return replace_each(file.matches, "${pcfiledir}/" + way_to_root(file));
}

// site.py takes a line as a path from the file's own directory, unless the line is an import.
Patches rewrite_path_file(const TextFile& file) {
  Patches patches = use_replacement(file);
  for (Patch& patch : *patches) {
    const std::string_view before = without_bom(file.text.substr(0, patch.offset));
    if (before.empty() || before.ends_with('\n')) patch.bytes = way_to_root(file);
  }
  return patches;
}

/// Puts a variable in place of each match. Nothing if the script's quoting cannot be followed.
Patches expand_in_shell(const TextFile& file, std::string_view variable) {
  const auto quoting = shell_quoting(file.text);
  if (!quoting) return std::nullopt;
  Patches patches = use_replacement(file);
  for (Patch& patch : *patches) {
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

// The node's shell runs such a script, so it has to find the root and activate by itself.
Patches rewrite_shell_script(const TextFile& file) {
  const auto shebang = parse_shebang(file.text, file.relocation.prefixes);
  if (!file.traits.executable || !shebang || !is_shell_name(name_of(shebang->interpreter)) ||
      (!file.matches.empty() && file.matches.front().offset < shebang->length) ||
      shebang->length >= file.text.size() || contains(file.text, kRootVariable) ||
      hands_itself_to_another_language(file.text)) {
    return std::nullopt;
  }
  Patches patches =
      file.matches.empty() ? std::vector<Patch>() : expand_in_shell(file, kRootVariable);
  if (!patches) return std::nullopt;
  // It shares the second line, so line numbers stay. $0 is wrong in a script that was sourced or
  // copied elsewhere, hence the checks.
  std::string start = fmt::format(
      R"({0}=$(command -p readlink -f -- "${{BASH_SOURCE:-$0}}" || :); {0}=${{{0}%{1}}}; )"
      R"([ ! -f "${0}/{2}/activation" ] || [ "${{_ENVPACK_ACTIVE-}}" = "${0}" ] || [ "${{BASH_SOURCE:-$0}}" != "$0" ] || )"
      R"([ "${{ENVPACK_NO_HOOK:-0}}" != 0 ] || . "${0}/bin/activate"; )",
      kRootVariable, pattern_up_to_root(file.traits.path), archive::kManifestDirectory);
  if (!file.matches.empty()) {
    start += fmt::format(R"([ -d "${0}/{1}" ] || {0}='{2}'; )", kRootVariable,
                         archive::kManifestDirectory, file.relocation.replacement);
  }
  patches->insert(patches->begin(), {shebang->length, 0, start});
  return patches;
}

// Jupyter may not be a packed program, and it fills in {resource_dir} in a kernel's command.
Patches rewrite_kernel(const TextFile& file) {
  auto kernel = nlohmann::ordered_json::parse(file.text, nullptr, false);
  if (!kernel.is_object() || !kernel.contains("argv") || !kernel["argv"].is_array())
    return std::nullopt;
  const auto replace = [&](const std::string& text, std::string_view replacement) {
    return apply_patches(
        text, replace_each(file.relocation.prefixes.find(text, {.certain = true}), replacement));
  };
  for (auto& argument : kernel["argv"]) {
    if (argument.is_string()) argument = replace(argument, "{resource_dir}/" + way_to_root(file));
  }
  return {{{0, file.text.size(), replace(kernel.dump(1) + "\n", file.relocation.replacement)}}};
}

bool any_path(std::string_view /*path*/) {
  return true;
}

constexpr Rewriter kRewriters[] = {
    {"`_sysconfigdata*.py`", "code that finds the root from its own location",
     python::is_sysconfig_data, rewrite_sysconfig_data, true},
    {"`*.pc`", "a path from `${pcfiledir}`",
     [](std::string_view path) { return path.ends_with(".pc"); }, rewrite_pkg_config, true},
    {"`*.pth`", "a relative line", [](std::string_view path) { return path.ends_with(".pth"); },
     rewrite_path_file, true},
    {"`*.sh` under `etc/conda`", "`${CONDA_PREFIX}`",
     [](std::string_view path) { return is_under(path, "etc/conda") && path.ends_with(".sh"); },
     [](const TextFile& file) { return expand_in_shell(file, "CONDA_PREFIX"); }},
    {"`*.sh` under `etc/envpack`", "a variable that holds the root",
     [](std::string_view path) { return is_under(path, "etc/envpack"); },
     [](const TextFile& file) { return expand_in_shell(file, kRootVariable); }},
    {"Jupyter's `kernel.json`", "a path from `{resource_dir}`",
     [](std::string_view path) { return name_of(path) == "kernel.json"; }, rewrite_kernel},
    {"executable shell scripts", "a variable that is set from `$0`", any_path,
     rewrite_shell_script},
    {"any other text", "the anchor, or the `--dest-prefix`", any_path, use_replacement},
};

}  // namespace

std::span<const Rewriter> all_rewriters() {
  return kRewriters;
}

std::vector<Patch> rewrite_text(const TextFile& file) {
  Patches patches;
  if (file.relocation.mode == Relocation::Mode::ordinary) patches = use_replacement(file);
  for (const Rewriter& rewriter : kRewriters) {
    if (!patches && rewriter.applies_to(file.traits.path)) patches = rewriter.rewrite(file);
  }
  return std::move(*patches);
}

std::vector<Patch> activate_in_script(const TextFile& file) {
  if (file.relocation.mode == Relocation::Mode::ordinary) return {};
  return rewrite_shell_script(file).value_or(std::vector<Patch>());
}

bool names_prefix_for_certain(const FileTraits& file) {
  return file.conda_relocated() || std::ranges::any_of(kRewriters, [&](const Rewriter& rewriter) {
           return rewriter.is_certain && rewriter.applies_to(file.path);
         });
}

}  // namespace envpack::relocate
