#include "scan/scan.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <cerrno>

#include "base/elf.hpp"
#include "base/text.hpp"
#include "scan/activation.hpp"
#include "scan/conda_packages.hpp"
#include "scan/distribution.hpp"
#include "scan/editable.hpp"
#include "scan/links.hpp"
#include "scan/python_layout.hpp"
#include "scan/spellings.hpp"
#include "scan/venv.hpp"
#include "scan/walk.hpp"

namespace envpack {
namespace {

/// What a base environment holds beside itself, and an installer's notes on where it stands.
bool is_installer_state(std::string_view path) {
  return is_one_of(path, {"pkgs", "envs", "conda-bld", ".conda_lock", "conda-meta/pixi",
                          "conda-meta/pixi_env_prefix"});
}

/// "conda", "venv" or "python". Throws if it is none of them.
std::string kind_of(const fs::path& prefix, const fs::path& shown) {
  const std::string what = "cannot pack " + shown.string();
  if (is_one_of(prefix.string(), {"/usr", "/"})) {
    throw Error(what, "that is the whole system, not an environment",
                "make a venv with `python3 -m venv`, install your packages there, and pack that: "
                "the system's Python is bundled with it");
  }
  if (is_folder(prefix)) list_directory(prefix);  // Says so if it cannot be read.
  if (is_folder(prefix / "conda-meta")) return "conda";
  if (is_venv(prefix)) return "venv";
  for (const char* top : {"lib", "lib64"}) {
    for (const std::string& name : list_directory(prefix / top)) {
      if (is_folder(prefix / "bin") && is_file(prefix / top / name / "os.py")) return "python";
    }
  }
  throw Error(
      what,
      "it is not an environment: it has no conda-meta, no pyvenv.cfg and no lib/pythonX.Y/os.py",
      "give the directory that holds bin/ and lib/");
}

void find_own_python(Inventory& inventory, const ScanOptions& options) {
  make_links_relative(inventory);
  if (!options.from_archive) embed_package_links(inventory);
  inventory.python = find_python(inventory.tree);
}

/// These are read by their paths on disk, where a link would lead to a file of this machine.
void refuse_linked_metadata(const Tree& tree, const fs::path& archive) {
  for (const Entry& entry : tree) {
    const bool is_metadata = is_one_of(entry.path, {"conda-meta", "pyvenv.cfg", "lib"}) ||
                             is_under(entry.path, "conda-meta") ||
                             name_of(entry.path) == "orig-prefix.txt";
    if (is_metadata && entry.type == EntryType::symlink && tree.follow(entry.path) == nullptr) {
      throw Error("cannot pack " + archive.string(),
                  entry.path + " is a link that leaves the archive");
    }
  }
}

/// How to start the Python that the archive will hold, here and now.
Command interpreter_command(const Inventory& inventory) {
  const Entry* executable = inventory.tree.find(inventory.python.executable);
  if (executable == nullptr) return {};
  Command command{{inventory.source_of(*executable)}};
  if (!inventory.base_prefix.empty() && inventory.base_prefix != "/usr") {
    command.variables = {"LD_LIBRARY_PATH=" + (inventory.base_prefix / "lib").string()};
  }
  return command;
}

std::string find_platform(const Inventory& inventory) {
  std::vector<const Entry*> programs = {inventory.tree.find(inventory.python.executable)};
  if (programs[0] == nullptr) programs = inventory.tree.children("bin");
  for (const Entry* entry : programs) {
    if (entry->type != EntryType::file || entry->content) continue;
    const fs::path source = inventory.source_of(*entry);
    // If it is not excluded, packing it will say why it cannot be read.
    if (::faccessat(AT_FDCWD, source.c_str(), R_OK, AT_EACCESS) != 0 && errno == EACCES) continue;
    if (const auto elf = read_elf(source)) return "linux-" + elf->architecture;
  }
  return {};
}

}  // namespace

Inventory scan(const fs::path& prefix, const ScanOptions& options) {
  Inventory inventory{real_path(prefix).value_or(prefix)};
  inventory.spellings = {prefix.string(), inventory.prefix.string()};
  const auto& foreign = options.from_archive;
  if (foreign) inventory.spellings = {foreign->spelling};
  const std::string& kind = inventory.environment.kind =
      kind_of(inventory.prefix, foreign ? foreign->name : prefix);
  if (!options.python_prefix.empty() && kind != "venv") {
    throw UsageError("cannot use --python-prefix with " + prefix.string(),
                     "it is not a venv, and has a Python of its own");
  }
  inventory.tree.add(
      walk(inventory.prefix, options.threads, kind == "conda" ? is_installer_state : Skip()));
  if (foreign) refuse_linked_metadata(inventory.tree, foreign->name);

  if (kind == "conda") {
    apply_conda_records(read_conda_records(inventory.prefix, options.threads), inventory);
    find_own_python(inventory, options);
  } else if (kind == "python") {
    inventory.base_prefix = inventory.prefix;
    find_own_python(inventory, options);
  } else if (options.python_prefix.empty()) {
    make_self_contained(inventory, options.threads);
  } else {
    make_thin(inventory, options.python_prefix);
  }
  add_pip_packages(inventory);
  add_recorded_spellings(inventory);
  make_links_relative(inventory);
  if (!inventory.python.is_on_node && !foreign) embed_package_links(inventory);
  if (!options.ignore_editable_packages && !foreign)
    embed_editable_installs(inventory, options.threads);

  const bool run_scripts = !foreign || foreign->run_scripts;
  if (const std::string earlier = inventory.read(kManifestPath);
      !earlier.empty() && (kind != "conda" || !run_scripts)) {
    inventory.activation = parse_manifest(earlier).activation;
  } else if (kind == "conda") {
    capture_conda_activation(inventory, run_scripts);
  } else {
    inventory.activation.path = {std::string(Activation::kRoot) + "/bin"};
    if (inventory.tree.find("pyvenv.cfg") != nullptr)
      inventory.activation.variables["VIRTUAL_ENV"] = Activation::kRoot;
  }
  if (!inventory.python.is_on_node) inventory.interpreter = interpreter_command(inventory);
  inventory.environment.python = inventory.python.version;
  inventory.environment.platform = find_platform(inventory);
  return inventory;
}

}  // namespace envpack
