#include <fmt/format.h>
#include <algorithm>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "elf/file.hpp"
#include "plan/passes.hpp"
#include "python/bytecode.hpp"
#include "relocate/shebang.hpp"
#include "runtime/embedded.hpp"
#include "runtime/libraries.hpp"

namespace envpack::plan {
namespace {

constexpr std::string_view kHookModule = "_envpack_hook";
/// site.py reads these in order of name, and the others may need the anchor.
constexpr std::string_view kHookStarter = "00-envpack";

/// Beside the standard library if there is one, where a venv on top can import it too.
std::string hook_directory(const Python& python) {
  return python.is_on_node ? python.site_packages() : python.stdlib;
}

std::string hook_source(const Plan& plan, const std::string& alias) {
  std::string source = fill_in(
      runtime::hook_py, "IS_THIN =", plan.python.is_on_node ? "IS_THIN = True" : "IS_THIN = False");
  if (plan.part == archive::Part::base)
    source =
        fill_in(source, "BASE_ALIAS =",
                fmt::format("BASE_ALIAS = getattr(os, 'fsdecode', str)({})", python_bytes(alias)));
  source = fill_in(source, "ANCHOR =", fmt::format("ANCHOR = {}", plan.anchor));
  return fill_in(
      source, "DEPTH =", fmt::format("DEPTH = {}", split(hook_directory(plan.python), '/').size()));
}

void add_module(std::vector<Entry>& files, const std::string& path, std::string source,
                const Python& python) {
  files.push_back(Entry::generated(path, std::move(source)));
  files.push_back({.path = python::bytecode_path(path, *python.version), .to_compile = true});
}

void add_hook(std::vector<Entry>& files, const Plan& plan, const std::string& alias) {
  const Python& python = plan.python;
  const std::string site = plan.tree.resolve(python.site_packages()).path;
  add_module(files, fmt::format("{}/{}.py", hook_directory(python), kHookModule),
             hook_source(plan, alias), python);
  // PEP 829 replaces the import lines of .pth files by .start files. While Python has both, it runs
  // the import lines first, but skips those of a file that has a .start file of the same name.
  files.push_back(Entry::generated(fmt::format("{}/{}.pth", site, kHookStarter),
                                   fmt::format("import {0}; {0}.start()\n", kHookModule)));
  files.push_back(Entry::generated(fmt::format("{}/{}-hook.start", site, kHookStarter),
                                   fmt::format("{}:start\n", kHookModule)));
  const std::string customize = python.stdlib + "/sitecustomize.py";
  if (python.version->major > 2 && plan.tree.find(customize) == nullptr &&
      plan.tree.find(python.stdlib + "/os.py") != nullptr) {
    add_module(files, customize, std::string(runtime::venv_hook_py), python);
  }
}

/// Adds code to the end of a module of the standard library, and has it compiled anew.
void extend_module(Plan& plan, const std::string& path, std::string_view code) {
  const Entry* entry = plan.tree.find(path);
  const std::string source = plan.tree.read(path);
  if (entry == nullptr || entry->type != EntryType::file || contains(source, "# Added by envpack"))
    return;
  Entry extended = *entry;
  extended.source = plan.tree.source_of(*entry);
  extended.content = std::make_shared<const std::string>(fmt::format("{}\n\n{}", source, code));
  std::vector<Entry> entries = {
      extended, {.path = python::bytecode_path(path, *plan.python.version), .to_compile = true}};
  for (const Entry* cached : plan.tree.children(parent_of(entries[1].path))) {
    const auto name = python::parse_bytecode_name(cached->path);
    if (name && plan.tree.follow(name->source) == entry)
      entries.push_back({.path = cached->path, .to_compile = true});
  }
  plan.tree.add(std::move(entries));
}

void extend_standard_library(Plan& plan) {
  const std::string& stdlib = plan.python.stdlib;
  if (!plan.runtime.empty())
    extend_module(plan, stdlib + "/venv/__init__.py", runtime::venv_copies_py);
  if (!plan.activation.defaults.contains("TZDIR")) return;
  std::vector<std::string> paths;
  for (const Entry* entry : plan.tree.children(stdlib)) {
    if (python::is_sysconfig_data(entry->path)) paths.push_back(entry->path);
  }
  for (const std::string& path : paths) extend_module(plan, path, runtime::time_zones_py);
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

std::string fill_in(std::string_view script, std::string_view start, std::string_view replacement) {
  for (const std::string_view line : lines(script)) {
    if (!trim(line).starts_with(start)) continue;
    const auto at = static_cast<std::size_t>(line.data() - script.data());
    return std::string(script).replace(at, line.size(), replacement);
  }
  throw std::logic_error(fmt::format("no line starts with {}", start));
}

std::string add_native_runtime(Plan& plan) {
  // A thin venv has no program that tells, and is made on the kind of machine that it is for.
  const auto own = plan.python.is_on_node && !plan.platform ? elf::parse(fs::path("/proc/self/exe"))
                                                            : std::nullopt;
  const auto platform = own ? own->platform : plan.platform;
  if (!platform) return "there are no native files";
  const Resolution lib = plan.tree.resolve("lib");
  for (const std::string_view library : runtime::libraries()) {
    if (elf::parse(reader_of(library))->platform != platform ||
        lib.outcome != Resolution::Outcome::inside)
      continue;
    plan.runtime = join_path(lib.path, archive::kRuntimeName);
    plan.tree.add(Entry::generated(plan.runtime, std::string(library)));
    return "for " + platform->name();
  }
  plan.findings.push_back({Code::no_runtime, "",
                           lib.outcome == Resolution::Outcome::inside
                               ? "this envpack was built without it for " + platform->cpu()
                               : "lib is a link that leaves the environment",
                           plan.anchor != 0 ? Severity::error : Severity::warning});
  return "none for " + platform->name();
}

std::string add_runtime_files(Plan& plan, const std::string& alias) {
  const archive::Manifest manifest{
      plan.environment(),       alias,      plan.anchor, plan.destination, plan.activation,
      archive::kManifestFormat, plan.unmet, true,        plan.part};
  std::vector<Entry> files = activation_files(plan, alias);
  files.push_back(
      Entry::generated(std::string(archive::kManifestPath), archive::format_manifest(manifest)));
  if (plan.anchor != 0) files.push_back(conda_unpack(plan));
  if (plan.python.version) {
    add_hook(files, plan, alias);
    extend_standard_library(plan);
  }
  std::string outcome = counted(files.size(), "file");
  plan.tree.add(std::move(files));
  return outcome;
}

bool is_from_earlier_pack(const Entry& entry, const Plan& plan) {
  const std::string_view name = name_of(entry.path);
  const std::string_view parent = parent_of(entry.path);
  if (parent == archive::kManifestDirectory) {
    return is_one_of(name, {"activation", "anchors", "base-id", "digests", "manifest.json",
                            "rewriting", "roots", "run_scripts.sh"});
  }
  if (name == archive::kRuntimeName) return is_one_of(parent, {"lib", "lib64"});
  if (name.starts_with(kHookStarter)) {
    return name_of(parent) == "site-packages" &&
           is_one_of(name.substr(kHookStarter.size()), {".pth", ".start", "-hook.start"});
  }
  if (!name.starts_with(kHookModule) && !name.starts_with("sitecustomize."))
    return entry.path == "bin/conda-unpack";
  const auto bytecode = python::parse_bytecode_name(entry.path);
  const std::string& source = bytecode ? bytecode->source : entry.path;
  if (name_of(source) == fmt::format("{}.py", kHookModule))
    return is_one_of(name_of(parent_of(source)), {name_of(plan.python.stdlib), "site-packages"});
  return source == plan.python.stdlib + "/sitecustomize.py" &&
         contains(plan.tree.read(source), kHookModule);
}

}  // namespace envpack::plan
