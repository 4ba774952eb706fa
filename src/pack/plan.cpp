#include "pack/plan.hpp"

#include "base/digest.hpp"
#include "base/text.hpp"
#include "pack/options.hpp"
#include "pack/parcel.hpp"
#include "pack/runtime_files.hpp"
#include "pack/selection.hpp"
#include "pack/zip_copies.hpp"
#include "relocate/bytecode.hpp"
#include "scan/bundle_data.hpp"
#include "scan/bundle_libraries.hpp"

namespace envpack {
namespace {

/// The output itself, an earlier pack's additions, and what an activation script has made under the
/// builder's own path (libarrow's makes share/gdb/auto-load/PREFIX).
void drop_what_never_belongs(Inventory& inventory, const fs::path& output) {
  const fs::path absolute = absolute_path(output);
  const auto directory = real_path(absolute.parent_path());
  const PrefixMatcher prefixes(inventory.spellings);
  const auto own_path =
      prefixes.entry_named_by((directory.value_or("") / absolute.filename()).string());
  std::vector<std::string> echoes;
  for (const std::string& spelling : inventory.spellings) {
    const auto names = split(spelling, '/');
    if (names.size() < 3 || is_system_prefix(spelling)) continue;
    for (const Entry& entry : inventory.tree) {
      if (entry.package >= 0 || !entry.path.ends_with(spelling)) continue;
      echoes.push_back(entry.path);
      // The directories that lead to it spell the path too.
      for (auto left = names.size() - 2; left > 0; --left) {
        const std::string_view parent = parent_of(echoes.back());
        if (inventory.tree.children(parent).size() != 1) break;
        echoes.back() = std::string(parent);
      }
    }
  }
  inventory.tree.erase_if([&](const Entry& entry) {
    return entry.path == own_path || is_from_earlier_pack(entry, inventory) ||
           std::ranges::count(echoes, entry.path) > 0;
  });
}

/// Debug sections are half of a source-built Python's size. The user's own packages keep theirs.
void strip_borrowed_files(Inventory& inventory) {
  for (Entry& entry : inventory.tree) {
    if (!entry.source.empty() && !contains(entry.path, "/site-packages/")) entry.strip_debug = true;
  }
}

void complete_interpreter(Inventory& inventory) {
  Entry* executable = inventory.tree.find(inventory.python.executable);
  if (executable == nullptr) return;
  executable->executable = true;
  if (inventory.tree.find("bin/python") == nullptr) {
    inventory.tree.add(
        Entry::symlink("bin/python", relative_path("bin", inventory.python.executable)));
  }
}

void add_missing_bytecode(Inventory& inventory) {
  const PythonLayout& python = inventory.python;
  if (python.version.empty()) return;
  std::vector<Entry> missing;
  for (const Entry& entry : inventory.tree) {
    const bool importable =
        is_under(entry.path, python.stdlib) || contains(entry.path, "/site-packages/");
    if (entry.type != EntryType::file || !entry.path.ends_with(".py") || !importable) continue;
    std::string path = bytecode_path(entry.path, python.version);
    const Entry* cache = inventory.tree.find(parent_of(path));
    if (inventory.tree.find(path) == nullptr &&
        (cache == nullptr || cache->type == EntryType::directory)) {
      missing.push_back({.path = std::move(path), .to_compile = true});
    }
  }
  inventory.tree.add(std::move(missing));
}

/// Different environments should seldom share a number, since one may start another. Yet a small
/// change should keep it, or every anchored file would change too.
int choose_anchor(const Inventory& inventory) {
  std::string identity = format_manifest({inventory.environment});
  for (const Entry& entry : inventory.tree) {
    if (entry.type == EntryType::directory && name_of(entry.path) != "__pycache__")
      identity += name_of(entry.path);
  }
  return 900 + static_cast<int>(DigestHash()(Digest::of(identity)) % 100);
}

Relocation::Mode relocation_mode(const std::string& destination) {
  if (destination.empty()) return Relocation::Mode::anchor;
  return destination[0] == '/' && !contains(destination, ' ') ? Relocation::Mode::ordinary
                                                              : Relocation::Mode::mixed;
}

}  // namespace

Plan::Plan(Inventory scanned, const PackOptions& options)
    : inventory(std::move(scanned)),
      time(*options.time),
      compile(options.compile),
      scratch_directory(envpack::scratch_directory(options)) {
  drop_what_never_belongs(inventory, options.output);
  const bool needs_copies = format_of(options) == Format::zip && !options.zip_symlinks;
  if (needs_copies) drop_needless_aliases(inventory);
  Selection selection(inventory, options);
  selection.apply(inventory);
  if (!inventory.base_prefix.empty()) {
    // Only for what was selected, and what this adds may be excluded in turn.
    bundle_libraries(inventory, options.threads);
    bundle_data(inventory, options.threads);
    strip_borrowed_files(inventory);
    selection.apply(inventory);
  }
  selection.report(inventory);
  savings = selection.savings();
  report_shadowed_packages(inventory);
  complete_interpreter(inventory);
  const int anchor = options.dest_prefix.empty() ? choose_anchor(inventory) : 0;
  if (needs_copies) replace_links_with_copies(inventory);
  if (format_of(options) == Format::parcel)
    inventory.tree.add(parcel_files(options.parcel, inventory.environment));

  const std::string& destination = options.dest_prefix;
  manifest = {inventory.environment, *options.alias, anchor, destination, inventory.activation};
  relocation = {PrefixMatcher(inventory.spellings), relocation_mode(destination),
                destination.empty() ? anchor_path(manifest.anchor) : destination,
                inventory.python.version, [this](std::string_view path) {
                  return inventory.tree.follow(path) != nullptr ||
                         (inventory.python.is_on_node &&
                          inventory.tree.resolve(path).path == inventory.python.executable);
                }};

  if (compile) add_missing_bytecode(inventory);
  inventory.tree.add(runtime_files(inventory, manifest, relocation));
}

}  // namespace envpack
