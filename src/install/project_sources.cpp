// The folders that packages are built from.
#include "install/project_sources.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/filesystem/operations.hpp>

#include "base/digest.hpp"
#include "base/entry_path.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "base/walk.hpp"

namespace envpack::install {
namespace {

bool is_build_product(std::string_view path) {
  const std::string_view name = name_of(path);
  return path == "build" || name.ends_with(".egg-info") || name.ends_with(".abi3.so") ||
         (contains(name, ".cpython-") && name.ends_with(".so"));
}

/// Without hidden files, environments, caches, or what is inside build products.
std::vector<Entry> files_of_project(const fs::path& project) {
  std::vector<Entry> entries = walk(project, usable_cores(), [&](std::string_view path) {
    const std::string_view name = name_of(path);
    const fs::path top = project / std::string(path);
    return (name.starts_with('.') && name == path) ||
           is_one_of(name, {".git", "__pycache__", "node_modules"}) ||
           is_build_product(parent_of(path)) ||
           (name == path && (is_file(top / "pyvenv.cfg") || is_folder(top / "conda-meta")));
  });
  std::ranges::sort(entries, {}, &Entry::path);
  return entries;
}

bool is_code(std::string_view path) {
  return ends_with_any(path,
                       {".c", ".cc", ".cpp", ".cu", ".f90", ".h", ".hpp", ".py", ".pyx", ".rs"});
}

/// A job writes its archives and reports into the project too. So what counts is each folder that
/// has code in it, and at the top only code and what a build reads.
std::string sources_of(const fs::path& project) {
  const std::vector<Entry> entries = files_of_project(project);
  const auto top_of = [](const Entry& entry) { return entry.path.substr(0, entry.path.find('/')); };
  std::set<std::string> counted;
  for (const Entry& entry : entries) {
    const std::string name = lowercase(entry.path);
    if (is_code(name) ||
        (!contains(name, '/') &&
         (name.starts_with("readme") || name.starts_with("licen") ||
          ends_with_any(name, {".toml", ".cfg", ".in", ".build", "cmakelists.txt", "version"}))))
      counted.insert(top_of(entry));
  }
  std::string list;
  for (const Entry& entry : entries) {
    if (entry.type == EntryType::directory || !counted.contains(top_of(entry)) ||
        is_build_product(entry.path))
      continue;
    const fs::path file = project / entry.path;
    list += fmt::format("{} {} {} {}\n", entry.path, entry.link, entry.executable,
                        sha256_if_file(file));
  }
  return list;
}

}  // namespace

std::string digest_of(const Description& description) {
  const Request& request = description.request;
  std::string text =
      fmt::format("{} {} {} {} {} {} {}\n", static_cast<int>(description.kind), request.environment,
                  fmt::join(request.groups, ","), fmt::join(request.extras, ","),
                  request.platform.name(), request.python,
                  description.kind >= Kind::requirements ? environment_variable("UV_PYTHON") : "");
  for (const fs::path& file : description.files) {
    const std::string bytes = read_file_if_present(file).value_or("");
    for (const std::string_view line :
         contains(bytes, '\0') ? std::vector<std::string_view>{bytes} : lines(bytes)) {
      if (!trim(line).empty() && !trim(line).starts_with('#'))
        text.append(line.substr(0, line.find_last_not_of(" \t") + 1)).append("\n");
    }
    text += '\0';
  }
  for (const fs::path& project : description.projects) text += sources_of(project) + '\0';
  return sha256_of(reader_of(text));
}

ProjectGuard::ProjectGuard(const Description& description) : projects_(description.projects) {
  if (description.kind == Kind::pixi_lock) pixi_ = description.directory / ".pixi";
  boost::system::error_code not_a_link;
  if (!pixi_.empty()) pixi_link_ = fs::read_symlink(pixi_ / "envs", not_a_link);
  before_ = by_products();
}

std::set<fs::path> ProjectGuard::by_products() const {
  std::set<fs::path> paths;
  for (const fs::path& project : projects_) {
    for (const Entry& entry : files_of_project(project)) {
      if (is_build_product(entry.path)) paths.insert(project / entry.path);
    }
  }
  if (pixi_.empty() || !is_folder(pixi_)) return paths;
  paths.insert(pixi_);
  for (const std::string& name : list_directory(pixi_)) paths.insert(pixi_ / name);
  return paths;
}

ProjectGuard::~ProjectGuard() {
  boost::system::error_code ignored;
  try {
    for (const fs::path& path : by_products()) {
      if (!before_.contains(path)) fs::remove_all(path, ignored);
    }
    if (pixi_link_.empty()) return;
    fs::remove(pixi_ / "envs", ignored);
    fs::create_symlink(pixi_link_, pixi_ / "envs", ignored);
  } catch (const std::exception&) {
    return;  // The project has gone.
  }
}

}  // namespace envpack::install
