#include <fmt/format.h>

#include "base/text.hpp"
#include "base/walk.hpp"
#include "plan/passes.hpp"
#include "python/venv.hpp"

namespace envpack::plan {
namespace {

/// Points every name of the interpreter at one entry. The creator's activation scripts go too: they
/// name the build prefix.
void replace_interpreter(Tree& tree, Entry executable) {
  const std::string name(name_of(executable.path));
  std::vector<Entry> entries = {Entry::symlink("bin/python", name)};
  for (const Entry* entry : tree.children("bin")) {
    const bool links_to_python =
        entry->type == EntryType::symlink && python::is_interpreter_name(name_of(entry->link));
    if (python::is_interpreter_name(name_of(entry->path)) || links_to_python)
      entries.push_back(Entry::symlink(entry->path, name));
  }
  entries.push_back(std::move(executable));
  tree.add(std::move(entries));
  tree.erase_if([](const Entry& entry) {
    return lowercase(entry.path).starts_with("bin/activate.") || entry.path == "bin/deactivate.bat";
  });
}

/// uv takes the shell's prompt from the name of the directory that the venv was made in.
void forget_prompt(Tree& tree) {
  constexpr std::string_view kStart = R"(os.environ["VIRTUAL_ENV_PROMPT"] = )";
  const std::string path = "bin/activate_this.py";
  const std::string script = tree.read(path);
  if (!contains(script, "\n" + std::string(kStart))) return;
  Entry entry = Entry::generated(
      path, fill_in(script, kStart, fmt::format("{}os.path.basename(base)", kStart)));
  entry.source = tree.source_of(entry);  // So that it is relocated.
  tree.add(std::move(entry));
}

/// The base's own packages, its tests and its IDE, what only a linker or `python -O` reads, and
/// what belongs to the machine: Debian's sitecustomize.py is a link into /etc.
bool is_not_needed(std::string_view path) {
  return is_one_of(path, {"site-packages", "dist-packages", "idlelib", "turtledemo",
                          "EXTERNALLY-MANAGED", "sitecustomize.py"}) ||
         is_one_of(name_of(path), {"test", "tests"}) ||
         (path.starts_with("config") &&
          (name_of(path).starts_with("libpython") || path.ends_with(".o"))) ||
         path.ends_with(".pyo") || contains(path, ".opt-");
}

// Debian's site.py and sysconfig.py use site-packages only in a virtual environment, which they
// recognise by its `home`. The archive's pyvenv.cfg has none, so this file tells them instead.
Entry debian_site_bridge(const std::string& library) {
  return Entry::generated(
      fmt::format("lib/{}/dist-packages/site-packages.pth", library),
      fmt::format("import site, sys; sys.real_prefix = getattr(sys, 'base_prefix', sys.prefix); "
                  "site.addsitedir(sys.real_prefix + '/lib/{}/site-packages', "
                  "locals().get('known_paths'))\n",
                  library));
}

void add_standard_library(const python::Base& base, unsigned threads, Tree& tree) {
  const std::string library(name_of(base.stdlib));
  const std::string stdlib = tree.resolve(base.stdlib).path;
  // virtualenv for Python 2 keeps links and a site.py of its own there.
  tree.erase_if([&](const Entry& entry) {
    return (parent_of(entry.path) == stdlib && name_of(entry.path) != "site-packages" &&
            name_of(entry.path) != "sitecustomize.py") ||
           (entry.type == EntryType::symlink && entry.path.starts_with("include/python"));
  });
  tree.add(
      borrow_directory(stdlib, base.prefix / base.stdlib, base.prefix, threads, is_not_needed));
  if (contains(read_file_if_present(base.prefix / base.stdlib / "site.py").value_or(""),
               "dist-packages")) {
    tree.add(debian_site_bridge(library));
  }
  // Cython, cffi and Triton compile against these while a job runs.
  for (const std::string& name : list_directory(base.prefix / "include")) {
    if (python::version_in_name(name) != python::version_in_name(library)) continue;
    tree.add(borrow_directory("include/" + name, base.prefix / "include" / name, base.prefix,
                              threads, {}));
  }
}

}  // namespace

std::string add_base_python(Plan& plan, const source::Installation& installed, unsigned threads) {
  const python::Base& base = *installed.base;
  const std::string& library = installed.venv->library_name;
  replace_interpreter(plan.tree, Entry::copy_of("bin/" + library, base.executable.string()));
  forget_prompt(plan.tree);
  add_standard_library(base, threads, plan.tree);
  if (installed.venv->uses_system_site)
    merge_system_site_packages(base, "lib/" + library + "/site-packages", threads, plan.tree);
  // With a `home`, Python would load the node's standard library. With no pyvenv.cfg at all, it
  // would load the packages in the user's home directory.
  plan.tree.add(Entry::generated("pyvenv.cfg", "include-system-site-packages = false\n"));
  return base.executable.string() + (installed.venv->uses_system_site ? ", with its packages" : "");
}

std::string link_to_node_python(Plan& plan, const python::Venv& venv, const std::string& prefix) {
  const std::string& library = venv.library_name;
  const std::string home = (fs::path(prefix) / "bin").string();
  // Only the name with the version is sure to be the right Python.
  replace_interpreter(plan.tree, Entry::symlink("bin/" + library, home + "/" + library));
  forget_prompt(plan.tree);
  plan.tree.add(Entry::generated(
      "pyvenv.cfg",
      fmt::format("home = {}\ninclude-system-site-packages = {}\nversion = {}\n", home,
                  venv.uses_system_site, python::version_in_name(library)->text())));
  return home + "/" + library;
}

}  // namespace envpack::plan
