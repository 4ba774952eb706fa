#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "base/walk.hpp"
#include "plan/passes.hpp"
#include "python/distribution.hpp"

namespace envpack::plan {
namespace {

/// In the order of sys.path. Debian's and Red Hat's /usr/bin/python3 also read /usr/local.
std::vector<fs::path> base_site_directories(const python::Base& base) {
  const std::string library(name_of(base.stdlib));
  std::vector<fs::path> directories;
  const auto add = [&](const fs::path& directory) {
    const auto real = real_path(directory);
    if (real && std::ranges::count(directories, *real) == 0) directories.push_back(*real);
  };
  if (base.prefix == "/usr") {
    add(base.prefix / "local/lib" / library / "dist-packages");
    add(base.prefix / "lib/python3/dist-packages");
    add(base.prefix / "lib" / library / "dist-packages");
    if (!directories.empty()) return directories;
    add(base.prefix / "local" / base.stdlib / "site-packages");
    add(base.prefix / "local/lib" / library / "site-packages");
  }
  add(base.prefix / base.stdlib / "site-packages");
  add(base.prefix / "lib" / library / "site-packages");
  return directories;
}

/// Finds the .pth files of a package that has no RECORD, by what they import.
std::vector<std::string> pth_files_importing(const fs::path& directory, const std::string& module) {
  std::vector<std::string> names = list_directory(directory);
  std::erase_if(names, [&](const std::string& name) {
    if (!name.ends_with(".pth")) return true;
    const std::string code = read_file_if_present(directory / name).value_or("") + "\n";
    return std::ranges::none_of(
        std::array{"import " + module + ";", "import " + module + "\n", "__('" + module + "')"},
        [&](const std::string& form) { return contains(code, form); });
  });
  return names;
}

/// The files of each distribution in `directory` that the tree has another version of.
std::set<std::string, std::less<>> superseded_paths(const fs::path& directory,
                                                    const std::string& site, const Tree& tree) {
  std::set<std::string> present;
  for (const Entry* entry : tree.children(site)) {
    if (const auto package = python::package_of_metadata(name_of(entry->path)))
      present.insert(python::normalize_name(package->name));
  }
  std::set<std::string, std::less<>> paths;
  for (const std::string& name : list_directory(directory)) {
    const auto package = python::package_of_metadata(name);
    if (!package || !present.contains(python::normalize_name(package->name))) continue;
    paths.insert(name);
    const auto recorded =
        python::parse_record(read_file_if_present(directory / name / "RECORD").value_or(""));
    paths.insert(recorded.begin(), recorded.end());
    // Debian removes RECORD.
    const std::string names = read_file_if_present(directory / name / "top_level.txt").value_or("");
    for (const std::string_view word : words(names)) {
      const std::string top(word);
      paths.insert(top + ".py");
      if (is_file(directory / top / "__init__.py")) paths.insert(top);
      const std::string ours = join_path(site, top);
      if (tree.find(ours) != nullptr || tree.find(ours + ".py") != nullptr) continue;
      for (const std::string& pth : pth_files_importing(directory, top)) paths.insert(pth);
    }
  }
  return paths;
}

/// Only namespace packages are shared between directories.
bool is_hidden(std::string_view path, const fs::path& directory, const std::string& site,
               const Tree& tree) {
  const std::string ours = join_path(site, path);
  if (const Entry* entry = tree.find(ours)) {
    return entry->type != EntryType::directory || tree.find(ours + "/__init__.py") != nullptr ||
           !is_folder(directory / std::string(path));
  }
  // A package or an extension module would be imported ahead of the venv's NAME.py.
  const std::string_view name = name_of(path);
  const bool importable = !contains(name, '.') || name.ends_with(".so");
  const std::string module = join_path(parent_of(ours), name.substr(0, name.find('.')));
  return importable && tree.find(module + ".py") != nullptr;
}

}  // namespace

void merge_site_directory(const fs::path& directory, const fs::path& trusted,
                          const std::string& site, unsigned threads, Tree& tree) {
  const auto superseded = superseded_paths(directory, site, tree);
  Tree more;
  more.add(borrow_directory(site, directory, trusted, threads, [&](std::string_view path) {
    return superseded.contains(path) || is_hidden(path, directory, site, tree);
  }));
  // What is left of a superseded package would still import, as an empty namespace package.
  more.erase_if([&](const Entry& entry) {
    return entry.type == EntryType::directory &&
           std::ranges::all_of(more.under(entry.path), [](const Entry& below) {
             return below.type == EntryType::directory || contains(below.path, "/__pycache__/");
           });
  });
  tree.add({more.begin(), more.end()});
}

void merge_system_site_packages(const python::Base& base, const std::string& site, unsigned threads,
                                Tree& tree) {
  for (const fs::path& directory : base_site_directories(base))
    merge_site_directory(directory, base.prefix, site, threads, tree);
}

}  // namespace envpack::plan
