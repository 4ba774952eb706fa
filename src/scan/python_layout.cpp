#include "scan/python_layout.hpp"

#include "base/text.hpp"
#include "relocate/shebang.hpp"

namespace envpack {

std::string version_in_name(std::string_view name) {
  if (!is_python_name(name)) return {};
  name.remove_prefix(name.starts_with("pypy") ? 4 : 6);
  const auto numbers = split(name.substr(0, name.find_first_not_of("0123456789.")), '.');
  if (numbers.size() < 2 || numbers[0].empty() || numbers[1].empty()) return {};
  return std::string(numbers[0]) + "." + std::string(numbers[1]);
}

std::string find_interpreter_name(const Tree& tree) {
  for (const char* path : {"bin/python", "bin/python3", "bin/python2"}) {
    if (tree.find(path) != nullptr) return path;
  }
  for (const Entry* entry : tree.children("bin")) {
    if (!version_in_name(name_of(entry->path)).empty()) return entry->path;
  }
  return {};
}

PythonLayout find_python(const Tree& tree) {
  const std::string name = find_interpreter_name(tree);
  const Entry* executable = name.empty() ? nullptr : tree.follow(name);
  if (executable == nullptr || executable->type != EntryType::file) return {};
  PythonLayout python{version_in_name(name_of(executable->path)), executable->path};

  // After an upgrade, the directory of the earlier version may remain. os.py marks the live one.
  int best = -1;
  for (const char* top : {"lib", "lib64"}) {
    for (const Entry* entry : tree.children(top)) {
      const std::string version = version_in_name(name_of(entry->path));
      if (entry->type != EntryType::directory || version.empty()) continue;
      const int score = 2 * static_cast<int>(version == python.version) +
                        static_cast<int>(tree.find(entry->path + "/os.py") != nullptr);
      if (score > best) python.stdlib = entry->path;
      best = std::max(best, score);
    }
  }
  if (python.version.empty()) python.version = version_in_name(name_of(python.stdlib));
  if (python.stdlib.empty()) python.stdlib = "lib/python" + python.version;
  return python;
}

}  // namespace envpack
