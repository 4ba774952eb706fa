// pixi keeps its activation in the project's manifest, outside the environment.
#include <fmt/format.h>
#include <boost/filesystem/operations.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "conda/activation.hpp"

namespace envpack::conda {
namespace {

using Setting = toml::node_view<const toml::node>;

std::vector<std::string> strings_of(Setting list) {
  std::vector<std::string> strings;
  for (std::size_t index = 0; list[index]; ++index) strings.push_back(list[index].value_or(""));
  return strings;
}

/// The features that make up an environment, with the one that prevails first.
std::vector<Setting> features_of(Setting project, const std::string& name) {
  const Setting environment = project["environments"][name];
  std::vector<Setting> features;
  for (const std::string& feature :
       strings_of(environment.is_array() ? environment : environment["features"]))
    features.push_back(project["feature"][feature]);
  if (!environment["no-default-feature"].value_or(false)) features.push_back(project);
  return features;
}

/// As pixi writes it: a value with a dollar sign is left for the shell to expand.
std::string export_line(std::string_view name, const std::string& value) {
  return fmt::format(
      "export {}={}\n", name,
      contains(value, '$') ? '"' + replace_all(value, "\"", "\\\"") + '"' : shell_quote(value));
}

/// Whether shell code can run away from the project. If not, says so of `user`.
bool stands_alone(std::string_view code, const std::string& user, const fs::path& manifest,
                  std::vector<Finding>& findings) {
  for (const char* name : {"PIXI_PROJECT_ROOT", "PIXI_PROJECT_MANIFEST"}) {
    if (!contains(code, name)) continue;
    findings.push_back({Code::activation_needs_project, "",
                        fmt::format("{} in {} uses {}", user, manifest.filename().string(), name)});
    return false;
  }
  return true;
}

}  // namespace

std::vector<PixiScript> pixi_activation(const fs::path& prefix, std::string_view platform,
                                        std::vector<Finding>& findings) {
  const auto note = nlohmann::json::parse(
      read_file_if_present(prefix / "conda-meta/pixi").value_or(""), nullptr, false);
  const auto noted = [&](const char* key) {
    return note.contains(key) && note[key].is_string() ? note[key].get<std::string>() : "";
  };
  if (noted("manifest_path").empty()) return {};
  // If the project has been moved or copied, the manifest beside .pixi/envs/NAME is the right one.
  fs::path manifest = noted("manifest_path");
  const fs::path beside = prefix.parent_path().parent_path().parent_path() / manifest.filename();
  if (prefix.parent_path().parent_path().filename() == ".pixi" && is_file(beside))
    manifest = beside;
  if (!is_file(manifest)) {
    findings.push_back({Code::activation_not_captured, "", manifest.string() + " is gone"});
    return {};
  }
  const toml::table settings = read_toml(manifest);
  const Setting project =
      manifest.filename() == "pyproject.toml" ? settings["tool"]["pixi"] : Setting(settings);
  const std::string subdir(is_one_of(platform, {"", "linux-x86_64"}) ? "linux-64" : platform);

  std::vector<PixiScript> scripts;
  std::string exports;
  std::set<std::string> exported;
  for (const Setting feature : features_of(project, noted("environment_name"))) {
    bool has_scripts = false;
    for (const Setting target : {feature["target"][subdir], feature["target"]["linux"],
                                 feature["target"]["unix"], feature}) {
      const Setting activation = target["activation"];
      for (const std::string& script :
           strings_of(has_scripts ? Setting() : activation["scripts"])) {
        const auto code = read_file_if_present(fs::absolute(script, manifest.parent_path()));
        if (!code) findings.push_back({Code::activation_not_captured, "", script + " is gone"});
        if (code && stands_alone(*code, script, manifest, findings))
          scripts.push_back({*code, script});
      }
      has_scripts = has_scripts || activation["scripts"];
      if (!activation["env"].is_table()) continue;
      // A value may use an earlier one, and the parser sorts by name.
      std::map<toml::source_position, std::pair<std::string, std::string>> in_order;
      for (const auto& [name, value] : *activation["env"].as_table())
        in_order[name.source().begin] = {std::string(name.str()), value.value_or("")};
      for (const auto& [position, variable] : in_order) {
        const auto& [name, value] = variable;
        if (!archive::is_variable_name(name)) {
          findings.push_back(
              {Code::activation_not_captured, "", fmt::format("a shell cannot export '{}'", name)});
        } else if (exported.insert(name).second && stands_alone(value, name, manifest, findings)) {
          exports += export_line(name, value);
        }
      }
    }
  }
  if (!exports.empty()) scripts.push_back({exports});
  return scripts;
}

}  // namespace envpack::conda
