#include "validate/identify.hpp"

#include "base/text.hpp"
#include "scan/distribution.hpp"
#include "scan/python_layout.hpp"

namespace envpack {
namespace {

std::string python_version_of(const Landed& landed, const std::string& interpreter) {
  std::string version;
  if (interpreter.empty()) return version;
  landed.resolve(interpreter, [&](const Landed::Node& node) {
    const bool is_link = node.type() == EntryType::symlink;
    if (version.empty())
      version = version_in_name(name_of(is_link ? node.entry->header.link : node.path));
    if (version == "3.1") version.clear();  // Conda's alias for 3.10 and later.
  });
  for (const char* landmark : {"/os.py", "/site-packages"}) {
    for (const Landed::Node& node : landed.nodes()) {
      if (!version.empty()) return version;
      if (!node.path.ends_with(landmark) ||
          !is_one_of(parent_of(parent_of(landed.in_root(node.path))), {"lib", "lib64"}))
        continue;
      version = version_in_name(name_of(parent_of(node.path)));
      if (version == "3.1") version.clear();
    }
  }
  return version;
}

std::string platform_of(const Landed& landed, const std::string& interpreter) {
  const auto of_node = [](const Landed::Node& node) {
    const ContentFacts& content = node.content();
    return content.elf ? "linux-" + content.elf->architecture : lowercase(content.foreign_system);
  };
  const Landed::Node* executable = landed.follow(interpreter);
  std::string platform = executable != nullptr ? of_node(*executable) : "";
  for (const Landed::Node& node : landed.nodes()) {
    if (!platform.empty()) break;
    if (parent_of(landed.in_root(node.path)) == "bin" || contains(name_of(node.path), ".cpython-"))
      platform = of_node(node);
  }
  return platform;
}

std::vector<Package> packages_of(const Landed& landed) {
  std::vector<Package> packages;
  std::unordered_set<std::string_view> owned;
  for (const Landed::Node& node : landed.nodes()) {
    const auto& record = node.content().record;
    if (!record || parent_of(landed.in_root(node.path)) != "conda-meta") continue;
    packages.push_back(record->package);
    for (const CondaRecord::Path& listed : record->paths)
      owned.insert({name_of(listed.path), name_of(parent_of(listed.path))});
  }
  for (const Landed::Node& node : landed.nodes()) {
    const std::string_view name = name_of(node.path);
    const auto package = package_of_metadata(name);
    if (package && name_of(parent_of(node.path)) == "site-packages" && owned.insert(name).second)
      packages.push_back(*package);
  }
  return packages;
}

}  // namespace

std::string find_interpreter(const Landed& landed) {
  for (const char* name :
       {"bin/python", "bin/python3", "bin/python2", "python.exe", "Scripts/python.exe"}) {
    if (std::string path = join_path(landed.root(), name); landed.find(path) != nullptr)
      return path;
  }
  for (const Landed::Node& node : landed.nodes()) {
    if (parent_of(landed.in_root(node.path)) == "bin" &&
        !version_in_name(name_of(node.path)).empty())
      return std::string(node.path);
  }
  return {};
}

Environment identify_environment(const Landed& landed) {
  if (landed.manifest()) return landed.manifest()->environment;
  const std::string interpreter = find_interpreter(landed);
  const auto has = [&](const char* path) { return landed.follow_in_root(path) != nullptr; };
  return {has("conda-meta")     ? "conda"
          : has("pyvenv.cfg")   ? "venv"
          : interpreter.empty() ? ""
                                : "python",
          platform_of(landed, interpreter), python_version_of(landed, interpreter),
          packages_of(landed)};
}

}  // namespace envpack
