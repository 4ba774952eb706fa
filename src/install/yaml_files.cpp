// environment.yml, conda-lock.yml and pixi.lock. Their pip packages are set apart, because conda's
// installers would write into the user's folder for those, and run a Python that may be foreign.
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include "base/text.hpp"
#include "install/description.hpp"
#include "python/distribution.hpp"

namespace envpack::install {
namespace {

std::string text_at(const YAML::Node& node, const char* key) {
  return node.IsMap() && node[key] && node[key].IsScalar() ? node[key].Scalar() : "";
}

/// As `conda env export` writes it, or with "==".
void read_conda_spec(std::string_view spec, Description& description) {
  if (const std::size_t channel = spec.rfind("::"); channel != npos)
    spec.remove_prefix(channel + 2);
  const std::string name(spec.substr(0, spec.find_first_of(" =<>!~[")));
  if (std::ranges::count(spec, '=') >= 2 && spec.find_first_of("*<>!~,|") == npos) {
    description.pinned->insert(python::normalize_name(name));
  } else if (description.unpinned.empty()) {
    description.unpinned = name;
  }
}

void read_environment_yml(YAML::Node file, Description& description) {
  if (!file.IsMap() || !file["dependencies"].IsSequence())
    throw Error("cannot read " + description.request.file.string(),
                "it has no list named dependencies");
  description.pinned.emplace();
  YAML::Node for_conda(YAML::NodeType::Sequence);
  for (const YAML::Node& item : file["dependencies"]) {
    if (item.IsMap() && item["pip"]) {
      for (const YAML::Node& line : item["pip"])
        description.for_pip += line.as<std::string>() + "\n";
      continue;
    }
    for_conda.push_back(item);
    read_conda_spec(item.IsScalar() ? trim(item.Scalar()) : "a selector", description);
  }
  read_requirements(description.for_pip, description.directory, description);
  file["dependencies"] = for_conda;
  for (const char* key : {"name", "prefix"}) file.remove(key);
  description.for_conda = YAML::Dump(file) + "\n";
}

Error has_no_platform(const Description& description) {
  return Error("cannot install from " + description.request.file.string(),
               "it has no packages for " + description.request.subdir(),
               "add that platform, and lock again");
}

void read_conda_lock(YAML::Node file, Description& description) {
  const Request& request = description.request;
  description.kind = Kind::conda_lock;
  YAML::Node for_conda(YAML::NodeType::Sequence);
  std::set<std::string> unseen(request.groups.begin(), request.groups.end());
  std::set<std::string> urls;  // A package is listed once for each of its categories.
  for (YAML::Node package : file["package"]) {
    const std::string category = text_at(package, "category");
    const std::string url = text_at(package, "url");
    unseen.erase(category);
    if (text_at(package, "platform") != request.subdir() ||
        !(is_one_of(category, {"", "main"}) || std::ranges::count(request.groups, category) > 0) ||
        !urls.insert(url).second)
      continue;
    if (text_at(package, "manager") == "pip") {
      const std::string hash =
          contains(url, '#') || url.starts_with("git+") ? "" : text_at(package["hash"], "sha256");
      description.for_pip += fmt::format("{} @ {}{}{}\n", text_at(package, "name"), url,
                                         hash.empty() ? "" : "#sha256=", hash);
    } else {
      package["category"] = "main";
      for_conda.push_back(package);
    }
  }
  if (!unseen.empty())
    throw UsageError("cannot use --group " + *unseen.begin(), "no package is of that category");
  if (for_conda.size() == 0) throw has_no_platform(description);
  file["package"] = for_conda;
  description.for_conda = YAML::Dump(file) + "\n";
}

void read_pixi_lock(const YAML::Node& file, Description& description) {
  const std::string name =
      description.request.environment.empty() ? "default" : description.request.environment;
  std::vector<std::string> names;
  for (const auto& item : file["environments"]) names.push_back(item.first.as<std::string>());
  if (std::ranges::count(names, name) == 0)
    throw unknown_choice("environment", name, {names.begin(), names.end()});
  const YAML::Node environment = file["environments"][name];
  const YAML::Node packages = environment["packages"][description.request.subdir()];
  if (!packages) throw has_no_platform(description);
  for (const YAML::Node& channel : environment["channels"])
    description.channels.push_back(text_at(channel, "url"));
  std::set<std::string> from_pip;
  for (const YAML::Node& package : packages) {
    const std::string pypi = text_at(package, "pypi");
    const std::string place = pypi.empty() ? text_at(package, "conda") : pypi;
    const bool is_local = !place.empty() && !contains(place, "://");
    if (is_local) add_local_package(place, description);
    if (pypi.empty()) continue;
    from_pip.insert(pypi);
    const bool is_project = is_local && !ends_with_any(pypi, {".whl", ".tar.gz", ".zip"});
    description.for_pip += fmt::format("{}{}\n", is_project ? "-e " : "",
                                       pypi.substr(pypi.starts_with("direct+") ? 7 : 0));
  }
  for (const YAML::Node& package : file["packages"]) {
    if (from_pip.contains(text_at(package, "pypi")))
      description.pip_names.push_back(text_at(package, "name"));
  }
}

}  // namespace

void read_yaml(std::string_view text, Description& description) {
  try {
    const YAML::Node file = YAML::Load(std::string(text));
    if (description.kind == Kind::pixi_lock) return read_pixi_lock(file, description);
    const bool is_lock = file.IsMap() && file["metadata"] && file["package"];
    (is_lock ? read_conda_lock : read_environment_yml)(file, description);
  } catch (const YAML::Exception& error) {
    throw Error("cannot read " + description.request.file.string(),
                error.mark.is_null() ? "it lacks a part that it must have"
                                     : fmt::format("line {}: {}", error.mark.line + 1, error.msg),
                "correct the file");
  }
}

}  // namespace envpack::install
