#include "python/distribution.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "python/version.hpp"

namespace envpack::python {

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

std::vector<std::string> parse_record(std::string_view text) {
  std::vector<std::string> paths;
  for (const std::string_view line : lines(text)) {
    if (line.starts_with('"')) {
      std::size_t end = line.find('"', 1);
      while (end != npos && line.substr(end).starts_with("\"\"")) end = line.find('"', end + 2);
      paths.push_back(replace_all(line.substr(1, end - 1), "\"\"", "\""));
    } else if (!trim(line).empty()) {
      paths.emplace_back(trim(line.substr(0, line.find(','))));
    }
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
      const auto claim = [&](const std::string& base, const std::string& listed) {
        Entry* entry = tree.find(normalize_path(join_path(base, listed)).value_or(""));
        if (entry != nullptr) entry->package = index;
      };
      for (const std::string& listed : parse_record(tree.read(metadata->path + "/RECORD")))
        claim(site, listed);
      const std::string installed = tree.read(metadata->path + "/installed-files.txt");
      for (const std::string_view listed : lines(installed))
        claim(metadata->path, std::string(listed));
    }
  }
}

}  // namespace envpack::python
