#include "scan/scan.hpp"

#include "base/elf.hpp"
#include "base/text.hpp"
#include "scan/activation.hpp"
#include "scan/conda_packages.hpp"
#include "scan/links.hpp"
#include "scan/python_layout.hpp"
#include "scan/spellings.hpp"
#include "scan/walk.hpp"

namespace envpack {
namespace {

/// What a base environment holds beside itself, and an installer's notes on where it stands.
bool is_installer_state(std::string_view path) {
  return is_one_of(path, {"pkgs", "envs", "conda-bld", ".conda_lock", "conda-meta/pixi",
                          "conda-meta/pixi_env_prefix"});
}

void scan_conda(Inventory& inventory, const ScanOptions& options) {
  inventory.environment.kind = "conda";
  inventory.tree.add(walk(inventory.prefix, options.threads, is_installer_state));
  apply_conda_records(read_conda_records(inventory.prefix, options.threads), inventory);
  make_links_relative(inventory);
  embed_package_links(inventory);
  inventory.python = find_python(inventory.tree);
  add_recorded_spellings(inventory);
  make_links_relative(inventory);
  capture_conda_activation(inventory);
  if (!inventory.python.executable.empty()) {
    inventory.interpreter.arguments = {(inventory.prefix / inventory.python.executable).string()};
  }
}

std::string find_platform(const Inventory& inventory) {
  std::vector<const Entry*> programs = {inventory.tree.find(inventory.python.executable)};
  if (programs[0] == nullptr) programs = inventory.tree.children("bin");
  for (const Entry* entry : programs) {
    if (entry->type != EntryType::file || entry->content) continue;
    try {
      if (const auto elf = read_elf(fs::path(inventory.source_of(*entry)))) {
        return "linux-" + elf->architecture;
      }
    } catch (const Error&) {
      continue;  // If it is not excluded, packing it will say why it cannot be read.
    }
  }
  return {};
}

}  // namespace

Inventory scan(const fs::path& prefix, const ScanOptions& options) {
  Inventory inventory{real_path(prefix).value_or(prefix)};
  inventory.spellings = {prefix.string(), inventory.prefix.string()};
  if (is_folder(prefix)) list_directory(prefix);  // Says so if it cannot be read.
  if (!is_folder(prefix / "conda-meta")) {
    throw Error("cannot pack " + prefix.string(), "it is not an environment: it has no conda-meta",
                "give the directory that holds bin/ and lib/");
  }
  scan_conda(inventory, options);
  inventory.environment.python = inventory.python.version;
  inventory.environment.platform = find_platform(inventory);
  return inventory;
}

}  // namespace envpack
