#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <set>

#include "base/inputs.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "base/walk.hpp"
#include "plan/passes.hpp"
#include "python/distribution.hpp"
#include "python/editable.hpp"
#include "python/path_file.hpp"

namespace envpack::plan {
namespace {

using python::EditableModule;
using python::is_path_line;

Error cannot_embed(std::string_view package, const std::string& cause) {
  return Error(
      fmt::format("cannot pack the editable package {}", package), cause,
      "install it without -e, or pass --ignore-editable-packages to leave its code behind");
}

Error cannot_follow(std::string_view package, const fs::path& project) {
  return cannot_embed(package,
                      real_path(project)
                          ? "its build backend finds the code in a way that envpack cannot follow"
                          : project.string() + " no longer exists");
}

/// The project's directory, if a direct_url.json says that the install is editable.
std::optional<fs::path> editable_project(std::string_view direct_url) {
  const auto json = nlohmann::json::parse(direct_url, nullptr, false);
  const nlohmann::json::json_pointer flag("/dir_info/editable");
  if (!json.is_object() || !json.contains(flag) || json[flag] != true) return std::nullopt;
  const std::string url = json.contains("url") && json["url"].is_string() ? json["url"] : "";
  return percent_decode(url.substr(url.starts_with("file://") ? 7 : 0));
}

/// A line of a -nspkg.pth file as an ordinary install has it: site-packages replaces the project.
std::string namespace_line_for_site(std::string_view line) {
  constexpr std::string_view kCall = "os.path.join(";
  const std::size_t start = line.find(kCall);
  const std::size_t end = line.find(", *(", start);
  if (end == npos) return std::string(line);
  return fmt::format("{}sys._getframe(1).f_locals['sitedir']{}",
                     line.substr(0, start + kCall.size()), line.substr(end));
}

/// What editors, checkers and Python itself leave among the sources.
bool is_litter(std::string_view path) {
  const std::string_view name = name_of(path);
  return is_one_of(name, {"__pycache__", ".DS_Store", ".git", ".gitattributes", ".gitignore",
                          ".gitkeep", ".idea", ".ipynb_checkpoints", ".vscode"}) ||
         (name.starts_with('.') && name.ends_with("_cache")) ||
         ends_with_any(name, {".egg-info", ".orig", ".pyc", ".rej", ".swo", ".swp", "~"});
}

/// Such a directory is another Python's site-packages, or what `pip install --target` made.
bool holds_distributions(const fs::path& directory) {
  return std::ranges::any_of(list_directory(directory),
                             [](const std::string& name) { return name.ends_with(".dist-info"); });
}

class EditableEmbedder {
 public:
  EditableEmbedder(Plan& plan, Selection& selection, std::string site, unsigned threads)
      : plan_(plan), selection_(selection), site_(std::move(site)), threads_(threads) {}

  void run() {
    Tree& tree = plan_.tree;
    for (const Entry* entry : tree.children(site_)) {
      const std::string_view name = name_of(entry->path);
      if (name.ends_with(".dist-info")) embed_distribution(entry->path);
      if (name.ends_with(".egg-link")) embed_egg_link(entry->path);
    }
    if (!embedded_directories_.empty()) embed_develop_scripts();
    for (const Entry* entry : tree.children(site_)) {
      if (entry->path.ends_with(".pth") && !name_of(entry->path).starts_with('.') &&
          !edited_.contains(entry->path) && selection_.keeps(entry->path))
        embed_path_file(*entry);
    }
    if (dropped_.empty() && added_.empty()) return;
    note_editable_paths();
    tree.erase_if([&](const Entry& entry) { return dropped_.contains(entry.path); });
    tree.add(std::move(added_));
    for (const fs::path& folder : site_folders_) {
      merge_site_directory(folder, folder, site_, threads_, tree);
      const std::string real = real_path(folder)->string();
      for (Entry& entry : tree)
        entry.is_editable = entry.is_editable ||
                            (entry.type != EntryType::directory && is_under(entry.source, real));
    }
    if (!site_folders_.empty()) python::add_distributions(tree, plan_.packages);
  }

 private:
  using Line = std::optional<std::string>;
  static constexpr std::size_t kLongestStub = 8192;

  /// A project's archive gets the metadata too, since its version may change with every commit.
  void note_editable_paths() {
    for (Entry& entry : plan_.tree) {
      const bool is_used = dropped_.contains(entry.path) || replaced_.contains(entry.path);
      entry.is_editable =
          entry.is_editable || (editables_.contains(entry.package) && is_under(entry.path, site_));
      if ((is_used || entry.is_editable) && entry.type != EntryType::directory &&
          !entry.path.ends_with(".pyc"))
        plan_.editable_paths.insert(entry.path);
    }
    for (Entry& entry : added_)
      entry.is_editable =
          entry.is_editable || (editables_.contains(entry.package) && is_under(entry.path, site_));
  }

  fs::path directory_of(std::string_view line) const {
    const fs::path path = std::string(trim(line));
    return absolute_path(path.is_absolute() ? path : plan_.tree.root() / site_ / path);
  }

  /// Its path in the environment, if it is in there.
  std::optional<std::string> in_prefix(const fs::path& path) const {
    const std::string real = real_path(path).value_or(path).string();
    const std::string& prefix = plan_.tree.root().string();
    if (!is_under(real, prefix)) return std::nullopt;
    return real.substr(std::min(prefix.size() + 1, real.size()));
  }

  // PEP 660: the wheel holds a .pth file, which names directories or starts a finder.
  void embed_distribution(const std::string& metadata) {
    const auto project = editable_project(plan_.tree.read(metadata + "/direct_url.json"));
    if (!project) return;
    const std::string package = python::package_of_metadata(name_of(metadata))->name;
    if (selection_.excludes_package(package)) {
      for (const std::string& listed : python::parse_record(plan_.tree.read(metadata + "/RECORD")))
        edited_.insert(join_path(site_, listed));
      return;
    }
    owner_ = plan_.tree.find(metadata + "/direct_url.json")->package;
    if (owner_ >= 0) editables_.insert(owner_);
    const std::string top_level = plan_.tree.read(metadata + "/top_level.txt");
    const std::vector<std::string> record =
        python::parse_record(plan_.tree.read(metadata + "/RECORD"));
    std::vector<EditableModule> modules;
    for (const std::string& listed : record) {
      if (contains(listed, '/') || !listed.ends_with(".pth")) continue;
      edit_lines(join_path(site_, listed), [&](std::string_view line) -> Line {
        if (listed.ends_with("-nspkg.pth")) return namespace_line_for_site(line);
        const auto found =
            is_path_line(line)
                ? require_modules(directory_of(line), package, top_level)
                : take_finder(python::module_imported_by(line), record, package, *project);
        modules.insert(modules.end(), found.begin(), found.end());
        return found.empty() ? Line(line) : std::nullopt;
      });
    }
    if (modules.empty()) throw cannot_follow(package, *project);
    dropped_.insert(metadata + "/direct_url.json");
    const std::size_t first_added = added_.size();
    embed(package, modules, *project);
    rewrite_record(metadata + "/RECORD", first_added);
  }

  /// What a module that a .pth file imports maps, if it is the distribution's finder.
  std::vector<EditableModule> take_finder(const std::string& module,
                                          const std::vector<std::string>& record,
                                          const std::string& package, const fs::path& project) {
    if (std::ranges::count(record, module + ".py") == 0) return {};
    const std::string path = join_path(site_, module + ".py");
    std::vector<EditableModule> modules = python::modules_of_finder(plan_.tree.read(path));
    if (modules.empty()) {
      // The loaders of meson-python and scikit-build-core find compiled code in a build tree.
      if (contains(module, "editable")) throw cannot_follow(package, project);
      return {};
    }
    for (const EditableModule& mapped : modules) {
      if (!real_path(mapped.source))
        throw cannot_embed(package, mapped.source.string() + " no longer exists");
    }
    dropped_.insert(path);
    for (const Entry* cached : plan_.tree.children(site_ + "/__pycache__")) {
      if (name_of(cached->path).starts_with(module + ".")) dropped_.insert(cached->path);
    }
    return modules;
  }

  // importlib.metadata goes by RECORD to tell which distribution a module is from.
  void rewrite_record(const std::string& path, std::size_t first_added) {
    const std::string old = plan_.tree.read(path);
    std::string text;
    for (const std::string_view line : lines(old)) {
      const auto listed = python::parse_record(line);
      if (!listed.empty() && !dropped_.contains(join_path(site_, listed[0])))
        text += fmt::format("{}\n", line);
    }
    for (const Entry& entry : std::span(added_).subspan(first_added)) {
      if (entry.type != EntryType::directory && selection_.keeps(entry.path))
        text += python::record_line(entry.path.substr(site_.size() + 1));
    }
    replace(path, text);
  }

  // `setup.py develop`: the metadata stays in the project.
  void embed_egg_link(const std::string& path) {
    const std::string text = plan_.tree.read(path);
    const std::string package(name_of(path).substr(0, name_of(path).rfind('.')));
    const auto fields = lines(text);
    if (fields.empty()) throw cannot_embed(package, path + " is empty");
    const fs::path directory = directory_of(fields[0]);
    std::string top_level;
    owner_ = -1;
    for (const std::string& name : list_directory(directory)) {
      const auto described = python::package_of_metadata(name);
      if (!described ||
          python::normalize_name(described->name) != python::normalize_name(package) ||
          !is_folder(directory / name))
        continue;
      const std::string info = read_file_if_present(directory / name / "PKG-INFO").value_or("");
      owner_ = static_cast<std::int32_t>(plan_.packages.size());
      plan_.packages.push_back({described->name, python::version_in_metadata(info), "", "pip"});
      top_level = read_file_if_present(directory / name / "top_level.txt").value_or("");
      add(borrow_directory(join_path(site_, name), directory / name, directory, threads_,
                           [](std::string_view file) { return file == "SOURCES.txt"; }));
    }
    dropped_.insert(path);
    edit_lines(join_path(site_, package + "-nspkg.pth"), namespace_line_for_site);
    const fs::path project =
        absolute_path(directory / std::string(fields.size() > 1 ? trim(fields[1]) : "."));
    embedded_directories_.insert(directory);
    if (selection_.excludes_package(package)) return excluded_projects_.push_back(project.string());
    embed(package, require_modules(directory, package, top_level), project);
  }

  // For each of its `scripts`, `setup.py develop` installs a stub that runs the project's file.
  void embed_develop_scripts() {
    for (const Entry* entry : plan_.tree.children("bin")) {
      if (entry->type != EntryType::file || entry->content) continue;
      const std::string stub = File::open(plan_.tree.source_of(*entry)).read_at(0, kLongestStub);
      const std::size_t header = stub.find("\n# EASY-INSTALL-DEV-SCRIPT");
      if (!stub.starts_with("#!") || header == npos) continue;
      const fs::path source = python::script_of_stub(stub);
      if (std::ranges::any_of(excluded_projects_, [&](const std::string& project) {
            return is_under(source.string(), project);
          })) {
        dropped_.insert(entry->path);
        continue;
      }
      const auto script = read_file_if_present(source);
      if (!script) continue;  // It does not run here either.
      const std::size_t body = script->starts_with("#!") ? script->find('\n') + 1 : 0;
      replace(entry->path, stub.substr(0, header + 1) + script->substr(body));
    }
  }

  // `setup.py develop` and `conda develop` each keep one file for all their projects, and people
  // write others by hand.
  void embed_path_file(const Entry& file) {
    if (plan_.is_from_conda(file)) return;
    owner_ = file.package;
    edit_lines(file.path, [&](std::string_view line) -> Line {
      if (!is_path_line(line)) return Line(line);
      const fs::path path = directory_of(line);
      if (embedded_directories_.contains(path)) return std::nullopt;
      if (!real_path(path) || in_prefix(path) || real_path(path) == plan_.tree.root())
        return Line(line);
      const std::string name = path.filename().string();
      if (is_file(path)) {  // A zip or an egg.
        add({Entry::copy_of(join_path(site_, name), path.string()),
             Entry::generated(join_path(site_, name + ".pth"), "./" + name + "\n")});
        plan_.has_editables = true;
        return std::nullopt;
      }
      embed_folder(path);
      return std::nullopt;
    });
  }

  void embed_folder(const fs::path& folder) {
    const std::string name = folder.filename().string();
    if (is_under(expand_home("~/x").string(), folder.string()))
      throw cannot_embed(name, folder.string() + " holds your whole home directory");
    std::vector<EditableModule> modules = python::modules_in_folder(folder);
    if (!holds_distributions(folder)) return embed(name, modules, folder);
    site_folders_.push_back(folder);
    report(name, modules);
  }

  /// Replaces each line of a file by what `edit` returns. A file with nothing left in it goes.
  void edit_lines(const std::string& path, const std::function<Line(std::string_view)>& edit) {
    const std::string text = plan_.tree.read(path);
    std::string kept;
    bool changed = false;
    for (const std::string_view line : lines(text)) {
      const Line edited = edit(line);
      changed = changed || edited != line;
      if (edited) kept += *edited + "\n";
    }
    if (!changed) return;
    edited_.insert(path);
    if (trim(kept).empty()) {
      dropped_.insert(path);
    } else {
      replace(path, kept);
    }
  }

  void replace(const std::string& path, const std::string& content) {
    replaced_.insert(path);
    added_.push_back(Entry::generated(path, content));
    added_.back().source = (plan_.tree.root() / path).string();
    if (const Entry* old = plan_.tree.find(path)) {
      added_.back().package = old->package;
      added_.back().executable = old->executable;
    }
  }

  static std::vector<EditableModule> require_modules(const fs::path& directory,
                                                     const std::string& package,
                                                     std::string_view top_level) {
    if (!is_folder(directory))
      throw cannot_embed(package, directory.string() + " no longer exists");
    std::vector<EditableModule> modules = python::modules_on_path(directory, package, top_level);
    if (modules.empty()) {
      throw cannot_embed(
          package, fmt::format("its code cannot be told from the rest of {}", directory.string()));
    }
    return modules;
  }

  void embed(const std::string& package, const std::vector<EditableModule>& modules,
             const fs::path& project) {
    const std::size_t first_added = added_.size();
    for (const EditableModule& module : modules) {
      const std::string path = join_path(site_, replace_all(module.name, ".", "/"));
      const fs::path source = real_path(module.source).value_or(module.source);
      if (python::is_project_root(source) || source == real_path(project)) {
        throw cannot_embed(package, fmt::format("{} is the whole project folder, {}", module.name,
                                                module.source.string()));
      }
      if (is_folder(module.source)) {
        add(borrow_directory(path, module.source, project, threads_, is_litter));
      } else {
        const std::string file = module.source.filename().string();
        add({Entry::copy_of(path + file.substr(std::min(file.find('.'), file.size())),
                            source.string())});
      }
    }
    screen_project_files(std::span(added_).subspan(first_added), plan_.tree, project, selection_);
    // `pip install -e git+URL` puts its checkout in the environment.
    const std::string checkout = in_prefix(project).value_or("");
    if (checkout.starts_with("src/")) dropped_.insert(checkout.substr(0, checkout.find('/', 4)));
    report(package, modules);
  }

  void report(const std::string& package, const std::vector<EditableModule>& modules) {
    std::set<std::string> names;
    for (const EditableModule& module : modules) names.insert(module.name);
    plan_.has_editables = true;
    plan_.findings.push_back(
        {Code::editable_embedded, "", fmt::format("{}: {}", package, fmt::join(names, ", "))});
  }

  /// An entry that is there already is kept, since Python finds it before the editable one.
  void add(std::vector<Entry> entries) {
    for (Entry& entry : entries) {
      entry.is_editable = true;
      if (entry.type != EntryType::directory) entry.package = owner_;
      if (plan_.tree.find(entry.path) == nullptr) added_.push_back(std::move(entry));
    }
  }

  Plan& plan_;
  Selection& selection_;
  std::string site_;
  unsigned threads_;
  std::set<std::string> dropped_;
  std::vector<Entry> added_;
  std::int32_t owner_ = -1;  ///< Of what is being added.
  std::set<std::int32_t> editables_;
  std::set<std::string> replaced_;
  std::set<std::string> edited_;
  std::set<fs::path> embedded_directories_;
  std::vector<std::string> excluded_projects_;
  std::vector<fs::path> site_folders_;
};

}  // namespace

std::string embed_editables(Plan& plan, Selection& selection, unsigned threads) {
  // A base does not depend on what is in a project. See Plan::outline.
  const Inputs::Recording paused(nullptr);
  for (const std::string& site : python::site_directories(plan.tree))
    EditableEmbedder(plan, selection, site, threads).run();
  return counted(std::ranges::count(plan.findings, Code::editable_embedded, &Finding::code),
                 "package");
}

}  // namespace envpack::plan
