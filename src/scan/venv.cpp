#include "scan/venv.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <boost/filesystem/operations.hpp>

#include "archive/manifest.hpp"
#include "base/text.hpp"
#include "relocate/prefix_matcher.hpp"
#include "relocate/shebang.hpp"
#include "scan/base_python.hpp"
#include "scan/borrow.hpp"
#include "scan/python_layout.hpp"
#include "scan/system_site.hpp"

namespace envpack {
namespace {

/// The venv's directory in lib, such as "python3.11".
std::string library_name(const Inventory& inventory, VenvConfig config) {
  const std::string stated = config["version"] + config["version_info"];
  std::string found;
  for (const Entry* entry : inventory.tree.children("lib")) {
    const std::string version = version_in_name(name_of(entry->path));
    if (entry->type != EntryType::directory || version.empty()) continue;
    if (found.empty() || stated.starts_with(version + ".")) found = name_of(entry->path);
  }
  if (found.empty()) {
    throw Error("cannot pack " + inventory.prefix.string(),
                "it has a pyvenv.cfg, but no lib/pythonX.Y", "make the venv anew, on Linux");
  }
  return found;
}

bool uses_system_site(const Inventory& inventory, const VenvConfig& config,
                      const std::string& library) {
  if (inventory.tree.find("pyvenv.cfg") == nullptr) {
    return inventory.tree.find("lib/" + library + "/no-global-site-packages.txt") == nullptr;
  }
  const auto setting = config.find("include-system-site-packages");
  return setting == config.end() || lowercase(setting->second) == "true";  // As site.py has it.
}

/// Points every name of the interpreter at one entry. The creator's activation scripts go too: they
/// name the build prefix.
void replace_interpreter(Tree& tree, Entry executable) {
  const std::string name(name_of(executable.path));
  std::vector<Entry> entries = {Entry::symlink("bin/python", name)};
  for (const Entry* entry : tree.children("bin")) {
    const bool links_to_python =
        entry->type == EntryType::symlink && is_python_name(name_of(entry->link));
    if (is_python_name(name_of(entry->path)) || links_to_python)
      entries.push_back(Entry::symlink(entry->path, name));
  }
  entries.push_back(std::move(executable));
  tree.add(std::move(entries));
  tree.erase_if([](const Entry& entry) {
    return lowercase(entry.path).starts_with("bin/activate.") || entry.path == "bin/deactivate.bat";
  });
}

/// The base's own packages, its tests and its IDE, what only a linker or `python -O` reads, and
/// what belongs to the machine: Debian's sitecustomize.py is a link into /etc.
bool is_not_needed(std::string_view path) {
  return is_one_of(path, {"site-packages", "dist-packages", "idlelib", "turtledemo",
                          "EXTERNALLY-MANAGED", "sitecustomize.py"}) ||
         is_one_of(name_of(path), {"test", "tests"}) ||
         (path.starts_with("config") &&
          (name_of(path).starts_with("libpython") || path.ends_with(".o"))) ||
         path.ends_with(".pyo") || contains(path, ".opt-");
}

// Debian's site.py and sysconfig.py use site-packages only in what they take for a virtual
// environment, and without a home this is not one.
Entry debian_site_bridge(const std::string& library) {
  return Entry::generated(
      fmt::format("lib/{}/dist-packages/site-packages.pth", library),
      fmt::format("import site, sys; sys.real_prefix = getattr(sys, 'base_prefix', sys.prefix); "
                  "site.addsitedir(sys.real_prefix + '/lib/{}/site-packages', "
                  "locals().get('known_paths'))\n",
                  library));
}

void add_standard_library(const BasePython& base, unsigned threads, Inventory& inventory) {
  Tree& tree = inventory.tree;
  const std::string library(name_of(base.stdlib));
  const std::string stdlib = tree.resolve(base.stdlib).path;
  // virtualenv for Python 2 keeps links and a site.py of its own there.
  tree.erase_if([&](const Entry& entry) {
    return (parent_of(entry.path) == stdlib && name_of(entry.path) != "site-packages" &&
            name_of(entry.path) != "sitecustomize.py") ||
           (entry.type == EntryType::symlink && entry.path.starts_with("include/python"));
  });
  tree.add(
      borrow_directory(stdlib, base.prefix / base.stdlib, base.prefix, threads, is_not_needed));
  if (contains(read_file_if_present(base.prefix / base.stdlib / "site.py").value_or(""),
               "dist-packages")) {
    tree.add(debian_site_bridge(library));
  }
  // Cython, cffi and Triton compile against these while a job runs.
  for (const std::string& name : list_directory(base.prefix / "include")) {
    if (version_in_name(name) != version_in_name(library)) continue;
    tree.add(borrow_directory("include/" + name, base.prefix / "include" / name, base.prefix,
                              threads, {}));
  }
}

}  // namespace

bool is_venv(const fs::path& prefix) {
  if (const auto config = read_file_if_present(prefix / "pyvenv.cfg")) {
    return parse_venv_config(*config).contains("home") ||
           !is_file(prefix / std::string(kManifestPath));
  }
  return std::ranges::any_of(list_directory(prefix / "lib"), [&](const std::string& name) {
    return is_file(prefix / "lib" / name / "orig-prefix.txt");
  });
}

void make_self_contained(Inventory& inventory, unsigned threads) {
  const VenvConfig config = parse_venv_config(inventory.read("pyvenv.cfg"));
  const std::string library = library_name(inventory, config);
  const bool system_site = uses_system_site(inventory, config, library);
  const BasePython base = find_base_python(inventory.prefix, library);
  inventory.base_prefix = base.prefix;
  if (base.prefix != "/usr") inventory.spellings.push_back(base.prefix.string());

  replace_interpreter(inventory.tree, Entry::copy_of("bin/" + library, base.executable.string()));
  add_standard_library(base, threads, inventory);
  if (system_site)
    merge_system_site_packages(base, "lib/" + library + "/site-packages", threads, inventory);
  // With a home, Python would load the node's standard library. With no file, the user's packages.
  inventory.tree.add(Entry::generated("pyvenv.cfg", "include-system-site-packages = false\n"));
  inventory.python = find_python(inventory.tree);
}

void make_thin(Inventory& inventory, const std::string& python_prefix) {
  const VenvConfig config = parse_venv_config(inventory.read("pyvenv.cfg"));
  const std::string library = library_name(inventory, config);
  const std::string version = version_in_name(library);
  const bool system_site = uses_system_site(inventory, config, library);
  const std::string home = (fs::path(python_prefix) / "bin").string();
  if (const auto executable = real_path(inventory.prefix / "bin/python")) {
    inventory.interpreter.arguments = {executable->string()};
  }
  // Only the name with the version is sure to be the right Python.
  replace_interpreter(inventory.tree, Entry::symlink("bin/" + library, home + "/" + library));
  inventory.tree.add(Entry::generated(
      "pyvenv.cfg", fmt::format("home = {}\ninclude-system-site-packages = {}\nversion = {}\n",
                                home, system_site, version)));
  inventory.python = {version, "bin/" + library, "lib/" + library, true};
}

}  // namespace envpack
