#include "python/distribution.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "python/version.hpp"

namespace envpack::python {
namespace {

std::vector<std::string> paths_of_distribution(const Tree& tree, const std::string& metadata) {
  const std::string_view site = parent_of(metadata);
  std::vector<std::string> paths;
  const auto add = [&](std::string_view base, std::string_view listed) {
    paths.push_back(normalize_path(join_path(base, listed)).value_or(""));
  };
  const auto add_all_of = [&](const std::string& path) {
    if (tree.under(path).empty()) paths.push_back(path);
    for (const Entry& entry : tree.under(path)) paths.push_back(entry.path);
  };
  for (const std::string& listed : parse_record(tree.read(metadata + "/RECORD"))) add(site, listed);
  const std::string installed = tree.read(metadata + "/installed-files.txt");
  for (const std::string_view listed : lines(installed)) add(metadata, listed);
  // Debian removes the list. A directory without __init__.py may be shared with other packages.
  const std::string names = paths.empty() ? tree.read(metadata + "/top_level.txt") : "";
  for (const std::string_view name : words(without_bom(names))) {
    const std::string path = join_path(site, name);
    add_all_of(tree.find(path + "/__init__.py") != nullptr ? path : path + ".py");
  }
  add_all_of(metadata);
  return paths;
}

}  // namespace

std::optional<Package> package_of_metadata(std::string_view name) {
  if (!name.ends_with(".dist-info") && !name.ends_with(".egg-info")) return std::nullopt;
  const auto fields = split(name.substr(0, name.rfind('.')), '-');
  return Package{std::string(fields[0]), std::string(fields.size() > 1 ? fields[1] : ""), "",
                 "pip"};
}

std::string normalize_name(std::string_view name) {
  std::string result;
  for (const char c : lowercase(name)) {
    const bool is_separator = contains("-_.", c);
    if (!is_separator || !result.ends_with('-')) result += is_separator ? '-' : c;
  }
  return result;
}

std::string path_in_record_line(std::string_view line) {
  if (!line.starts_with('"')) return std::string(trim(line.substr(0, line.find(','))));
  std::size_t end = line.find('"', 1);
  while (end != npos && line.substr(end).starts_with("\"\"")) end = line.find('"', end + 2);
  return replace_all(line.substr(1, end - 1), "\"\"", "\"");
}

std::vector<std::string> parse_record(std::string_view text) {
  std::vector<std::string> paths;
  for (const std::string_view line : lines(text)) {
    if (!trim(line).empty()) paths.push_back(path_in_record_line(line));
  }
  return paths;
}

std::string record_line(std::string_view path) {
  if (path.find_first_of(",\"\n") == npos) return std::string(path) + ",,\n";
  return '"' + replace_all(path, "\"", "\"\"") + "\",,\n";
}

std::string version_in_metadata(std::string_view text) {
  constexpr std::string_view kField = "Version:";
  for (const std::string_view line : lines(text)) {
    if (line.starts_with(kField)) return std::string(trim(line.substr(kField.size())));
  }
  return {};
}

std::vector<std::string> site_directories(const Tree& tree) {
  std::vector<std::string> directories;
  for (const char* top : {"lib", "lib64"}) {
    for (const Entry* entry : tree.children(top)) {
      const Entry* site = tree.find(entry->path + "/site-packages");
      if (site != nullptr && version_in_name(name_of(entry->path)))
        directories.push_back(site->path);
    }
  }
  return directories;
}

void add_distributions(Tree& tree, std::vector<Package>& packages) {
  const auto is_owned = [](const Entry& entry) { return entry.package >= 0; };
  for (const std::string& site : site_directories(tree)) {
    for (const Entry* metadata : tree.children(site)) {
      const auto package = package_of_metadata(name_of(metadata->path));
      if (!package || is_owned(*metadata) ||
          std::ranges::any_of(tree.under(metadata->path), is_owned))
        continue;
      const auto index = static_cast<std::int32_t>(packages.size());
      packages.push_back(*package);
      for (const std::string& path : paths_of_distribution(tree, metadata->path)) {
        if (Entry* entry = tree.find(path)) tree.add_owner(*entry, index);
      }
    }
  }
}

}  // namespace envpack::python
