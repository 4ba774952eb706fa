#include "scan/editable.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <set>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "scan/borrow.hpp"
#include "scan/distribution.hpp"
#include "scan/editable_sources.hpp"

namespace envpack {
namespace {

Error cannot_embed(std::string_view package, const std::string& cause) {
  return Error(
      fmt::format("cannot pack the editable package {}", package), cause,
      "install it without -e, or pass --ignore-editable-packages to leave its code behind");
}

/// The project's directory, if a direct_url.json says that the install is editable.
std::optional<fs::path> editable_project(std::string_view direct_url) {
  const auto json = nlohmann::json::parse(direct_url, nullptr, false);
  const nlohmann::json::json_pointer flag("/dir_info/editable");
  if (!json.is_object() || !json.contains(flag) || json[flag] != true) return std::nullopt;
  const std::string url = json.contains("url") && json["url"].is_string() ? json["url"] : "";
  return percent_decode(url.substr(url.starts_with("file://") ? 7 : 0));
}

bool is_path_line(std::string_view line) {
  return !trim(line).empty() && !line.starts_with('#') && !line.starts_with("import ") &&
         !line.starts_with("import\t");
}

bool is_not_code(std::string_view path) {
  const std::string_view name = name_of(path);
  return name.starts_with('.') || name == "__pycache__" || name.ends_with(".pyc") ||
         name.ends_with(".egg-info");
}

class EditableEmbedder {
 public:
  EditableEmbedder(Inventory& inventory, std::string site, unsigned threads)
      : inventory_(inventory), site_(std::move(site)), threads_(threads) {}

  void run() {
    Tree& tree = inventory_.tree;
    for (const Entry* entry : tree.children(site_)) {
      const std::string_view name = name_of(entry->path);
      if (name.ends_with(".dist-info")) embed_distribution(entry->path);
      if (name.ends_with(".egg-link")) embed_egg_link(entry->path);
    }
    for (const char* name : {"easy-install.pth", "conda.pth"})
      embed_shared_path_file(join_path(site_, name));
    if (dropped_.empty() && added_.empty()) return;
    tree.erase_if([&](const Entry& entry) { return dropped_.contains(entry.path); });
    tree.add(std::move(added_));
  }

 private:
  fs::path directory_of(std::string_view line) const {
    const fs::path path = std::string(trim(line));
    return absolute_path(path.is_absolute() ? path : inventory_.prefix / site_ / path);
  }

  /// Its path in the environment, if it is in there.
  std::optional<std::string> in_prefix(const fs::path& path) const {
    const std::string real = real_path(path).value_or(path).string();
    const std::string& prefix = inventory_.prefix.string();
    return is_under(real, prefix) ? std::optional(real.substr(prefix.size() + 1)) : std::nullopt;
  }

  // PEP 660: the wheel holds a .pth file, which names directories or starts a finder.
  void embed_distribution(const std::string& metadata) {
    const auto project = editable_project(inventory_.read(metadata + "/direct_url.json"));
    if (!project) return;
    const std::string package = package_of_metadata(name_of(metadata))->name;
    const std::string top_level = inventory_.read(metadata + "/top_level.txt");
    std::vector<EditableModule> modules;
    for (const std::string& listed : parse_record(inventory_.read(metadata + "/RECORD"))) {
      const bool is_path_file = listed.ends_with(".pth") && !listed.ends_with("-nspkg.pth");
      if (contains(listed, '/') || (!is_path_file && !listed.ends_with(".py"))) continue;
      const std::string text = inventory_.read(join_path(site_, listed));
      std::vector<EditableModule> found =
          is_path_file ? std::vector<EditableModule>() : modules_of_finder(text);
      for (const std::string_view line :
           is_path_file ? lines(text) : std::vector<std::string_view>()) {
        if (is_path_line(line))
          std::ranges::move(require_modules(directory_of(line), package, top_level),
                            std::back_inserter(found));
      }
      if (!found.empty() || (is_path_file && contains(text, "editable")) ||
          listed == "_" + package + ".pth") {
        dropped_.insert(join_path(site_, listed));
      }
      std::ranges::move(found, std::back_inserter(modules));
    }
    if (modules.empty()) {
      throw cannot_embed(
          package, real_path(*project)
                       ? "its build backend finds the code in a way that envpack cannot follow"
                       : project->string() + " no longer exists");
    }
    dropped_.insert(metadata + "/direct_url.json");
    embed(package, modules, *project);
  }

  // `setup.py develop`: the metadata stays in the project.
  void embed_egg_link(const std::string& path) {
    const std::string text = inventory_.read(path);
    const std::string package(name_of(path).substr(0, name_of(path).rfind('.')));
    const auto fields = lines(text);
    if (fields.empty()) throw cannot_embed(package, path + " is empty");
    const fs::path directory = directory_of(fields[0]);
    std::string top_level;
    for (const std::string& name : list_directory(directory)) {
      const auto described = package_of_metadata(name);
      if (!described || canonical_name(described->name) != canonical_name(package) ||
          !is_folder(directory / name))
        continue;
      top_level = read_file_if_present(directory / name / "top_level.txt").value_or("");
      add(borrow_directory(join_path(site_, name), directory / name, directory, threads_,
                           [](std::string_view file) { return file == "SOURCES.txt"; }));
    }
    dropped_.insert(path);
    embedded_directories_.insert(directory);
    embed(package, require_modules(directory, package, top_level),
          absolute_path(directory / std::string(fields.size() > 1 ? trim(fields[1]) : ".")));
  }

  // `setup.py develop` and `conda develop` each keep one file for all their projects.
  void embed_shared_path_file(const std::string& path) {
    const std::string text = inventory_.read(path);
    std::string kept;
    bool changed = false;
    for (const std::string_view line : lines(text)) {
      const fs::path directory = directory_of(line);
      const bool is_project = is_path_line(line) && is_folder(directory) && !in_prefix(directory);
      const bool embedded = embedded_directories_.contains(directory);
      if (is_project && !embedded) {
        const std::string package = directory.filename().string();
        embed(package, require_modules(directory, package, ""), directory);
      }
      changed = changed || is_project || embedded;
      if (!is_project && !embedded) kept += std::string(line) + "\n";
    }
    if (!changed) return;
    added_.push_back(Entry::generated(path, kept));
    added_.back().source = (inventory_.prefix / path).string();
  }

  static std::vector<EditableModule> require_modules(const fs::path& directory,
                                                     const std::string& package,
                                                     std::string_view top_level) {
    if (!is_folder(directory))
      throw cannot_embed(package, directory.string() + " no longer exists");
    std::vector<EditableModule> modules = modules_on_path(directory, package, top_level);
    if (modules.empty()) {
      throw cannot_embed(
          package, fmt::format("its code cannot be told from the rest of {}", directory.string()));
    }
    return modules;
  }

  void embed(const std::string& package, const std::vector<EditableModule>& modules,
             const fs::path& project) {
    std::set<std::string> names;
    for (const EditableModule& module : modules) {
      const std::string path = join_path(site_, replace_all(module.name, ".", "/"));
      if (is_project_root(module.source)) {
        throw cannot_embed(package, fmt::format("{} is the whole project folder, {}", module.name,
                                                module.source.string()));
      }
      if (is_folder(module.source)) {
        add(borrow_directory(path, module.source, project, threads_, is_not_code));
      } else {
        const std::string file = module.source.filename().string();
        add({Entry::copy_of(path + file.substr(std::min(file.find('.'), file.size())),
                            module.source.string())});
      }
      names.insert(module.name);
    }
    // `pip install -e git+URL` puts its checkout in the environment.
    if (const auto checkout = in_prefix(project); checkout && is_under(*checkout, "src"))
      dropped_.insert(*checkout);
    inventory_.findings.push_back(
        {Code::editable_embedded, "", fmt::format("{}: {}", package, fmt::join(names, ", "))});
  }

  /// What is installed in the ordinary way comes first on sys.path, and so it stays.
  void add(std::vector<Entry> entries) {
    for (Entry& entry : entries) {
      if (inventory_.tree.find(entry.path) == nullptr) added_.push_back(std::move(entry));
    }
  }

  Inventory& inventory_;
  std::string site_;
  unsigned threads_;
  std::set<std::string> dropped_;
  std::vector<Entry> added_;
  std::set<fs::path> embedded_directories_;
};

}  // namespace

void embed_editable_installs(Inventory& inventory, unsigned threads) {
  for (const std::string& site : site_directories(inventory.tree))
    EditableEmbedder(inventory, site, threads).run();
}

}  // namespace envpack
