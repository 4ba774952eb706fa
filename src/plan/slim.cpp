#include <algorithm>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "plan/selection.hpp"
#include "python/distribution.hpp"

namespace envpack::plan {
namespace {

bool is_licence(std::string_view path) {
  const std::string name = lowercase(name_of(path));
  const bool is_code = name.ends_with(".py") || name.ends_with(".pyc") || name.ends_with(".h");
  return contains(path, "/licenses/") ||
         (!is_code &&
          std::ranges::any_of(
              std::initializer_list<std::string_view>{"licen", "copying", "copyright", "notice"},
              [&](std::string_view word) { return contains(name, word); }));
}

/// The outermost directory of that name in a path. Empty if there is none.
std::string_view tests_directory_of(std::string_view path) {
  const std::size_t at = path.find("/tests/");
  return at == npos ? std::string_view() : path.substr(0, at + 6);
}

/// An import statement holds no strings, so any "#" starts a comment.
std::string_view code_of(std::string_view line) {
  return trim(line.substr(0, line.find('#')));
}

/// The directories of `site` that a module's import statements name, or lie on the way.
std::vector<std::string> imported_paths(std::string_view source, std::string_view module,
                                        std::string_view site) {
  std::vector<std::string> paths;
  if (!contains(source, "tests")) return paths;
  const std::vector<std::string_view> all = lines(source);
  for (auto line = all.begin(); line != all.end(); ++line) {
    std::string statement(code_of(*line));
    if (!statement.starts_with("import ") && !statement.starts_with("from ")) continue;
    while (line + 1 != all.end() &&
           (statement.ends_with('\\') || (contains(statement, '(') && !contains(statement, ')')))) {
      statement += " " + std::string(code_of(*++line));
    }
    std::ranges::replace_if(
        statement, [](char c) { return contains("(),;\\", c); }, ' ');
    const std::vector<std::string_view> parts = words(statement);
    std::string base(site);
    if (parts[0] == "from" && parts.size() > 1) {
      std::string_view from = parts[1];
      if (from.starts_with('.')) base = module;
      for (; from.starts_with('.'); from.remove_prefix(1)) base.resize(parent_of(base).size());
      base = join_path(base, replace_all(from, ".", "/"));
    }
    for (const std::string_view name : parts)
      paths.push_back(join_path(base, replace_all(name, ".", "/")) + "/");
  }
  return paths;
}

}  // namespace

Slimmer::Slimmer(const Plan& plan, Toolchain toolchain, unsigned threads)
    : toolchain_(std::move(toolchain)), has_debugger_(plan.tree.find("bin/gdb") != nullptr) {
  const Tree& tree = plan.tree;
  if (!plan.python.stdlib.empty()) unused_tests_.insert(plan.python.stdlib + "/test");
  for (const std::string& site : python::site_directories(tree)) {
    std::vector<const Entry*> modules;
    for (const Entry* top : tree.children(site)) {
      const std::size_t known = unused_tests_.size();
      for (const Entry& entry : tree.under(top->path)) {
        if (const auto tests = tests_directory_of(entry.path); !tests.empty())
          unused_tests_.emplace(tests);
      }
      if (unused_tests_.size() == known) continue;
      for (const Entry& entry : tree.under(top->path)) {
        if (entry.path.ends_with(".py") && name_of(entry.path) != "conftest.py" &&
            entry.error_number == 0 && !(entry.is_editable && plan.part == archive::Part::base))
          modules.push_back(&entry);
      }
    }
    // A tests package that stays may import another.
    for (bool kept_more = true; kept_more;) {
      const auto first_unread =
          std::partition(modules.begin(), modules.end(), [&](const Entry* entry) {
            return unused_tests_.contains(tests_directory_of(entry->path));
          });
      const std::vector<const Entry*> unread(first_unread, modules.end());
      modules.erase(first_unread, modules.end());
      std::vector<std::vector<std::string>> imports(unread.size());
      parallel_for(unread.size(), threads, [&](std::size_t index, unsigned) {
        const std::string& path = unread[index]->path;
        imports[index] = imported_paths(plan.tree.read(path), path, site);
      });

      const std::size_t unused = unused_tests_.size();
      for (const auto& paths : imports) {
        for (const std::string& path : paths)
          unused_tests_.erase(std::string(tests_directory_of(path)));
      }
      kept_more = unused_tests_.size() < unused;
    }
  }
}

std::string_view Slimmer::class_of(std::string_view path) const {
  if (is_licence(path)) return {};
  const std::string_view name = name_of(path);
  const std::string_view suffix = name.substr(std::min(name.rfind('.'), name.size()));
  const std::size_t stdlib_tests = path.find("/test/");
  if (unused_tests_.contains(tests_directory_of(path)) || is_under(path, "etc/conda/test-files") ||
      (stdlib_tests != npos && unused_tests_.contains(path.substr(0, stdlib_tests + 5)))) {
    return "test suites";
  }
  if (unused_libraries_.contains(path)) return "unused libraries";
  if (is_under_any(path, {"man", "share/man", "share/doc", "share/info", "share/gtk-doc"}))
    return "manuals and documentation";
  if (toolchain_.has_compiler) return {};
  // NumPy has some for Cython's modules.
  if (suffix == ".a" && !(toolchain_.needs_headers && contains(path, "/site-packages/")))
    return "static libraries";
  // sysconfig and distutils read pyconfig.h, and what is in share/ is some program's data.
  const bool is_header =
      is_under(path, "include") ||
      (contains(path, "/include/") &&
       is_one_of(suffix, {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".ipp", ".tcc"}));
  if (is_header && name != "pyconfig.h" && !toolchain_.needs_headers && !is_under(path, "share"))
    return "headers";
  if (suffix == ".la" || suffix == ".cmake" ||
      is_under_any(path, {"lib/pkgconfig", "share/pkgconfig", "share/aclocal", "lib/cmake"}) ||
      (is_under(path, "share/gdb") && !has_debugger_)) {
    return "build metadata";
  }
  return {};
}

}  // namespace envpack::plan
