#include "scan/spellings.hpp"

#include <algorithm>

#include "archive/manifest.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "relocate/text_forms.hpp"

namespace envpack {
namespace {

/// For an environment without Python: a pkg-config file that conda relocated.
std::string prefix_in_pkgconfig(const Inventory& inventory) {
  for (const Entry* entry : inventory.tree.children("lib/pkgconfig")) {
    if (entry->placeholder_length == 0) continue;
    const std::string text = inventory.read(entry->path);
    for (const std::string_view line : lines(text)) {
      if (line.starts_with("prefix=/")) return std::string(trim(line.substr(7)));
    }
  }
  return {};
}

/// A venv's activation script names where it was made.
std::string prefix_in_activate(const Inventory& inventory) {
  const std::string text = inventory.read("bin/activate");
  for (std::string_view line : lines(text)) {
    line = trim(line);
    if (line.starts_with("export ")) line.remove_prefix(7);
    if (!line.starts_with("VIRTUAL_ENV=")) continue;
    const auto quoted = python_strings(line);
    std::string value =
        quoted.empty() || contains(line, "$(") ? std::string(line.substr(12)) : quoted[0];
    if (value.starts_with('/')) return value;
  }
  return {};
}

std::string installed_prefix(const Inventory& inventory) {
  for (const Entry* entry : inventory.tree.children(inventory.python.stdlib)) {
    if (!is_sysconfig_data(entry->path)) continue;
    std::string prefix = prefix_in_sysconfig_data(inventory.read(entry->path));
    if (!prefix.empty()) return prefix;
  }
  return prefix_in_pkgconfig(inventory);
}

}  // namespace

std::string prefix_in_sysconfig_data(std::string_view text) {
  for (const std::string_view key : {"'prefix': '/", "\"prefix\": \"/"}) {
    const std::size_t at = text.find(key);
    if (at == npos) continue;
    const std::string_view value = text.substr(at + key.size() - 1);
    const std::string_view prefix = value.substr(0, value.find(key[0]));
    return std::string(prefix.substr(0, prefix.find_last_not_of('/') + 1));
  }
  return {};
}

void add_recorded_spellings(Inventory& inventory) {
  std::vector<std::string>& spellings = inventory.spellings;
  // A copy of the system's Python still says /usr, and scripts that name /usr mean the node's.
  if (const std::string prefix = installed_prefix(inventory); prefix != "/usr") {
    spellings.push_back(prefix);
  }
  spellings.push_back(prefix_in_activate(inventory));
  if (const std::string text = inventory.read(kManifestPath); !text.empty()) {
    const Manifest earlier = parse_manifest(text);
    spellings.push_back(earlier.anchor != 0 ? anchor_path(earlier.anchor) : earlier.destination);
    const std::string roots = inventory.read(kRootsPath);
    for (const std::string_view root : lines(roots)) spellings.emplace_back(root);
  }
}

}  // namespace envpack
