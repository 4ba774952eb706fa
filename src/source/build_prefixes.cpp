#include "base/quote.hpp"
#include "base/text.hpp"
#include "python/layout.hpp"
#include "source/source.hpp"

namespace envpack::source {
namespace {

/// For an environment without Python: a pkg-config file that conda relocated.
std::string prefix_in_pkgconfig(const Tree& tree) {
  for (const Entry* entry : tree.children("lib/pkgconfig")) {
    if (entry->placeholder_length == 0) continue;
    const std::string text = tree.read(entry->path);
    for (const std::string_view line : lines(text)) {
      if (line.starts_with("prefix=/")) return std::string(trim(line.substr(7)));
    }
  }
  return {};
}

/// A venv's activation script names where it was made.
std::string prefix_in_activate(const Tree& tree) {
  const std::string text = tree.read("bin/activate");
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

std::string prefix_of_python(const Installation& installation) {
  const Tree& tree = installation.tree;
  const bool is_in_base = installation.venv && installation.base;
  const std::string stdlib =
      is_in_base ? installation.base->stdlib : python::find_layout(tree).stdlib;
  const fs::path directory = (is_in_base ? installation.base->prefix : tree.root()) / stdlib;
  for (const std::string& name : list_directory(directory)) {
    if (!python::is_sysconfig_data(name)) continue;
    std::string prefix = python::prefix_in_sysconfig_data(
        is_in_base ? read_file_if_present(directory / name).value_or("")
                   : tree.read(join_path(stdlib, name)));
    if (!prefix.empty()) return prefix;
  }
  return prefix_in_pkgconfig(tree);
}

}  // namespace

std::vector<std::string> recorded_prefixes(const Installation& installation) {
  std::vector<std::string> prefixes;
  if (installation.venv && installation.base)
    prefixes.push_back(installation.base->prefix.string());
  prefixes.push_back(prefix_of_python(installation));
  // A copy of the system's Python still says /usr, and scripts that name /usr mean the node's.
  std::erase(prefixes, "/usr");
  prefixes.push_back(prefix_in_activate(installation.tree));
  if (const auto& earlier = installation.earlier_pack) {
    prefixes.push_back(earlier->anchor != 0 ? archive::anchor_path(earlier->anchor)
                                            : earlier->destination);
    const std::string roots = installation.tree.read(archive::kRootsPath);
    for (const std::string_view root : lines(roots)) prefixes.emplace_back(root);
  }
  return prefixes;
}

}  // namespace envpack::source
