#include <fmt/format.h>
#include <algorithm>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "plan/passes.hpp"
#include "python/bytecode.hpp"
#include "relocate/shebang.hpp"
#include "runtime/embedded.hpp"

namespace envpack::plan {
namespace {

constexpr std::string_view kHookModule = "_envpack_hook";
/// site.py reads these in order of name, and the others may need the anchor.
constexpr std::string_view kHookStarter = "00-envpack";

/// Replaces the line of a script that starts with `start`, after any indentation.
std::string fill_in(std::string_view script, std::string_view start, std::string_view replacement) {
  for (const std::string_view line : lines(script)) {
    if (!trim(line).starts_with(start)) continue;
    const auto at = static_cast<std::size_t>(line.data() - script.data());
    return std::string(script).replace(at, line.size(), replacement);
  }
  throw std::logic_error(fmt::format("no line starts with {}", start));
}

/// Beside the standard library if there is one, where a venv on top can import it too.
std::string hook_directory(const Python& python) {
  return python.is_on_node ? python.site_packages() : python.stdlib;
}

std::string hook_source(const Plan& plan) {
  std::string path;
  for (const std::string& directory : plan.activation.path) path += python_bytes(directory) + ", ";
  std::string variables;
  for (const auto& [name, value] : plan.activation.variables) {
    variables += fmt::format("\n    {}: {},", python_bytes(name), python_bytes(value));
  }
  // From the bottom up, so that a value is never mistaken for a line to fill in.
  std::string source =
      fill_in(runtime::hook_py, "VARIABLES =", "VARIABLES = {" + variables + "\n}");
  source = fill_in(source, "PATH =", "PATH = [" + path + "]");
  source = fill_in(source, "ANCHOR =", fmt::format("ANCHOR = {}", plan.anchor));
  return fill_in(
      source, "DEPTH =", fmt::format("DEPTH = {}", split(hook_directory(plan.python), '/').size()));
}

void add_module(std::vector<Entry>& files, const std::string& path, std::string source,
                const Python& python) {
  files.push_back(Entry::generated(path, std::move(source)));
  files.push_back({.path = python::bytecode_path(path, *python.version), .to_compile = true});
}

void add_hook(std::vector<Entry>& files, const Plan& plan) {
  const Python& python = plan.python;
  const std::string site = plan.tree.resolve(python.site_packages()).path;
  add_module(files, fmt::format("{}/{}.py", hook_directory(python), kHookModule), hook_source(plan),
             python);
  // PEP 829 replaces the import lines of .pth files by .start files.
  files.push_back(Entry::generated(fmt::format("{}/{}.pth", site, kHookStarter),
                                   fmt::format("import {0}; {0}.start()\n", kHookModule)));
  files.push_back(Entry::generated(fmt::format("{}/{}.start", site, kHookStarter),
                                   fmt::format("{}:start\n", kHookModule)));
  const std::string customize = python.stdlib + "/sitecustomize.py";
  if (python.version->major > 2 && plan.tree.find(customize) == nullptr &&
      plan.tree.find(python.stdlib + "/os.py") != nullptr) {
    add_module(files, customize, std::string(runtime::venv_hook_py), python);
  }
}

/// The lines of an activation script that set the variables, in one shell's quoting.
std::string exports(const archive::Activation& activation, std::string (*quote)(std::string_view),
                    std::string_view old_path) {
  const auto word = [&](std::string_view value) {
    std::string result;
    for (std::size_t mark = 0; (mark = value.find_first_of("\1\2\3")) != npos;) {
      if (mark > 0) result += quote(value.substr(0, mark));
      result += value[mark] == archive::Activation::kRoot[0]        ? R"("$_envpack_root")"
                : value[mark] == archive::Activation::kRootInUrl[0] ? R"("$_envpack_url")"
                : quote == shell_quote                              ? R"("${HOME-}")"
                                                                    : R"("$HOME")";
      value.remove_prefix(mark + 1);
    }
    return value.empty() && !result.empty() ? result : result + quote(value);
  };
  // An empty element of PATH would mean the working directory.
  std::string path;
  for (const std::string& directory : activation.path) path += word(directory + ":");
  std::string text = fmt::format("  _envpack_export PATH {}{}", path, old_path);
  for (const auto& [name, value] : activation.variables) {
    text += fmt::format("\n  _envpack_set {} {}", quote(name), word(value));
  }
  return text;
}

void add_activation_scripts(std::vector<Entry>& files, const Plan& plan, const std::string& alias) {
  const archive::Activation& activation = plan.activation;
  constexpr std::string_view kVariablesLine = R"(: "variables")";
  std::string script = fill_in(runtime::activate_sh, kVariablesLine,
                               exports(activation, shell_quote, R"("${PATH:-/usr/bin:/bin}")"));
  script = fill_in(script, "_envpack_anchor=", fmt::format("_envpack_anchor={}", plan.anchor));
  script = fill_in(script, "_envpack_alias=", "_envpack_alias=" + shell_quote(alias));
  files.push_back(Entry::generated("bin/activate", script));
  files.push_back(Entry::generated("bin/deactivate", "deactivate\n"));
  files.push_back(Entry::generated("bin/activate.fish",
                                   fill_in(runtime::activate_fish, kVariablesLine,
                                           exports(activation, fish_quote, R"("$PATH")"))));
}

Entry conda_unpack(const Plan& plan) {
  const std::string path = "bin/conda-unpack";
  const std::string header =
      plan.python.executable.empty()
          ? "#!/usr/bin/env python3\n"
          : relocate::script_header({path, "bin/python", "-BES"}, plan.relocation());
  std::string script =
      fill_in(runtime::conda_unpack_py, "ANCHOR =", fmt::format("ANCHOR = {}", plan.anchor));
  script =
      fill_in(script, "UNSAFE_IN_PREFIX =", "UNSAFE_IN_PREFIX = " + python_bytes(kUnsafeInPrefix));
  return Entry::generated(path, header + script, true);
}

}  // namespace

// Different environments should seldom share a number, since one may start another. Yet a small
// change should keep it, or every anchored file would change too.
std::string choose_anchor(Plan& plan) {
  std::string identity = archive::format_manifest({plan.environment()});
  for (const Entry& entry : plan.tree) {
    if (entry.type == EntryType::directory && name_of(entry.path) != "__pycache__")
      identity += name_of(entry.path);
  }
  plan.anchor = 900 + static_cast<int>(DigestHash()(Digest::of(identity)) % 100);
  return archive::anchor_path(plan.anchor);
}

std::string add_runtime_files(Plan& plan, const std::string& alias) {
  const archive::Manifest manifest{plan.environment(), alias, plan.anchor, plan.destination,
                                   plan.activation};
  std::vector<Entry> files = {
      Entry::generated(std::string(archive::kManifestPath), archive::format_manifest(manifest))};
  add_activation_scripts(files, plan, alias);
  if (plan.anchor != 0) files.push_back(conda_unpack(plan));
  const bool sets_variables =
      std::ranges::any_of(plan.activation.variables, [](const auto& variable) {
        return !is_one_of(variable.first, {"CONDA_PREFIX", "VIRTUAL_ENV"});
      });
  if (plan.python.version && (plan.anchor != 0 || sets_variables)) add_hook(files, plan);
  std::string outcome = counted(files.size(), "file");
  plan.tree.add(std::move(files));
  return outcome;
}

bool is_from_earlier_pack(const Entry& entry, const Plan& plan) {
  const std::string_view name = name_of(entry.path);
  if (name.starts_with("sitecustomize.") && is_under(entry.path, plan.python.stdlib)) {
    const auto bytecode = python::parse_bytecode_name(entry.path);
    const std::string& source = bytecode ? bytecode->source : entry.path;
    return parent_of(source) == plan.python.stdlib && contains(plan.tree.read(source), kHookModule);
  }
  return name.starts_with(".envpack-") || entry.path == archive::kManifestDirectory ||
         entry.path == "bin/conda-unpack" || name.starts_with(kHookModule) ||
         name.starts_with(kHookStarter);
}

}  // namespace envpack::plan
