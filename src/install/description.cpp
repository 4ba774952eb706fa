#include "install/description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gnu/libc-version.h>

#include "base/entry_path.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"

namespace envpack::install {
namespace {

Kind kind_of_description(const fs::path& file, std::string_view text) {
  const std::string name = lowercase(file.filename().string());
  if (name == "uv.lock") return Kind::uv_lock;
  if (name == "pixi.lock") return Kind::pixi_lock;
  if (name.starts_with("pylock.") && name.ends_with(".toml")) return Kind::pylock;
  if (std::ranges::any_of(lines(text),
                          [](std::string_view line) { return trim(line) == "@EXPLICIT"; }))
    return Kind::explicit_list;
  if (ends_with_any(name, {".yml", ".yaml"})) return Kind::environment_yml;  // Or conda-lock's.
  if (ends_with_any(name, {".txt", ".in"}) || name.starts_with("requirements"))
    return Kind::requirements;
  throw UsageError("cannot install from " + file.string(), "it is of no kind that envpack knows",
                   "give environment.yml, an explicit conda list, conda-lock.yml, pixi.lock, "
                   "requirements.txt, pylock.toml or uv.lock");
}

void read_toml_lock(Description& description) {
  const toml::table lock = read_toml(description.request.file);
  const toml::array* packages =
      lock[description.kind == Kind::uv_lock ? "package" : "packages"].as_array();
  for (const toml::node& node : packages != nullptr ? *packages : toml::array()) {
    const toml::node_view package(node);
    for (const auto path : {package["source"]["editable"], package["source"]["directory"],
                            package["source"]["path"], package["directory"]["path"]}) {
      if (path.is_string()) add_local_package(path.value_or(""), description);
    }
  }
}

/// pixi's manifest names them in the activation table of any feature or target.
void add_activation_scripts(const toml::table& table, Description& description) {
  if (const toml::array* scripts = table["activation"]["scripts"].as_array()) {
    for (const toml::node& script : *scripts)
      description.files.push_back(description.directory / script.value_or(""));
  }
  for (const auto& item : table) {
    if (item.second.is_table()) add_activation_scripts(*item.second.as_table(), description);
  }
}

void refuse_needless_choices(const Description& description) {
  const Request& request = description.request;
  const auto refuse_unless = [&](bool is_given, const char* option,
                                 std::initializer_list<Kind> kinds) {
    if (is_given && std::ranges::count(kinds, description.kind) == 0)
      throw UsageError(fmt::format("cannot use {} with {}", option, request.file.string()),
                       "that kind of file has none");
  };
  refuse_unless(!request.environment.empty(), "--environment", {Kind::pixi_lock, Kind::uv_lock});
  refuse_unless(!request.groups.empty(), "--group",
                {Kind::uv_lock, Kind::conda_lock, Kind::pylock});
  refuse_unless(!request.extras.empty(), "--extra", {Kind::uv_lock, Kind::pylock});
}

}  // namespace

bool Request::is_for_other_nodes() const {
  return platform != elf::Platform::host() ||
         (glibc && glibc < ReleaseNumber::parse(::gnu_get_libc_version()));
}

bool is_description_name(std::string_view name) {
  return ends_with_any(lowercase(name), {".in", ".lock", ".toml", ".txt", ".yaml", ".yml"});
}

std::string read_text(const fs::path& file) {
  const std::string bytes = read_file(file);
  if (contains(bytes, '\0'))
    throw Error("cannot read " + file.string(), "it is UTF-16, or not text", "save it as UTF-8");
  return fmt::format("{}\n", fmt::join(lines(bytes), "\n"));
}

void add_local_package(std::string_view path, Description& description) {
  const std::string plain =
      path.starts_with("file:") ? percent_decode(path.substr(5)) : std::string(path);
  const fs::path place =
      absolute_path(plain.starts_with('/') ? fs::path(plain) : description.directory / plain);
  if (is_folder(place)) {
    description.projects.insert(place);
  } else {
    description.files.push_back(place);
  }
}

Description describe(const Request& request) {
  const std::string text = read_text(request.file);
  Description found{
      request, kind_of_description(request.file, text), request.file.parent_path(), {request.file}};
  switch (found.kind) {
    case Kind::requirements:
      found.directory = absolute_path(".");  // As for pip.
      found.pinned.emplace();
      read_requirements(text, request.file.parent_path(), found);
      break;
    case Kind::explicit_list:
      for (const std::string_view line : lines(text))
        found.for_conda += fmt::format("{}\n", trim(line));
      break;
    case Kind::pylock:
    case Kind::uv_lock: read_toml_lock(found); break;
    default: read_yaml(text, found);
  }
  refuse_needless_choices(found);
  if (found.kind == Kind::pixi_lock || found.kind == Kind::uv_lock) {
    for (const char* name : {"pixi.toml", "pyproject.toml", "uv.toml"}) {
      found.files.push_back(found.directory / name);
      if (found.kind == Kind::pixi_lock)
        add_activation_scripts(read_toml(found.directory / name), found);
    }
  }
  if (found.kind >= Kind::requirements) found.files.push_back(found.directory / ".python-version");
  return found;
}

}  // namespace envpack::install
