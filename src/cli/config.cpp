// Options that a project keeps in envpack.toml or pyproject.toml. Each key is an option's long
// name.
#include <fmt/format.h>

#include "base/toml.hpp"
#include "cli/command.hpp"
#include "cli/render.hpp"

namespace envpack::cli {
namespace {

/// Nothing if the file has no settings for envpack.
std::optional<toml::table> settings_in(const fs::path& file) {
  if (file.filename() != "pyproject.toml")
    return is_file(file) ? std::optional(read_toml(file)) : std::nullopt;
  // One that has nothing to do with envpack need not even be valid.
  if (!contains(read_file_if_present(file).value_or(""), "envpack")) return std::nullopt;
  const toml::table project = read_toml(file);
  const toml::table* settings = project["tool"]["envpack"].as_table();
  return settings != nullptr ? std::optional(*settings) : std::nullopt;
}

bool is_writable_by_all(const fs::path& directory) {
  struct stat status {};
  return ::stat(directory.c_str(), &status) == 0 && (status.st_mode & S_IWOTH) != 0;
}

/// From a directory up to the top of its repository. Anyone could leave a file in /tmp.
fs::path find_config(fs::path directory) {
  while (!directory.empty()) {
    const fs::path own = directory / "envpack.toml";
    const fs::path project = directory / "pyproject.toml";
    const bool is_in_project = settings_in(project).has_value();
    if (is_in_project && is_file(own)) {
      throw UsageError("cannot tell which settings to use",
                       fmt::format("both {} and {} have some", own.string(), project.string()),
                       "keep them in one of the two");
    }
    if (is_in_project || is_file(own)) return is_in_project ? project : own;
    if (real_path(directory / ".git") || is_writable_by_all(directory.parent_path())) break;
    directory = directory.parent_path();
  }
  return {};
}

fs::path chosen_config(const CLI::App& command) {
  if (const CLI::Option* named = command.get_option("--config"); named->count() > 0) {
    fs::path file = absolute_path(expand_home(named->results().back()));
    if (settings_in(file)) return file;
    throw UsageError("cannot use --config " + file.string(),
                     is_file(file) ? "it has no [tool.envpack]" : "it is not a file");
  }
  fs::path file = find_config(absolute_path("."));
  if (const CLI::Option* from = command.get_option("--from"); file.empty() && from->count() > 0)
    file = find_config(absolute_path(expand_home(from->results().back())).parent_path());
  if (const CLI::Option* prefix = command.get_option("--prefix");
      file.empty() && prefix->count() > 0) {
    const fs::path environment = absolute_path(expand_home(prefix->results().back()));
    if (is_file(environment / "pyproject.toml") || is_file(environment / "pixi.toml"))
      file = find_config(environment);
    else if (is_folder(environment) && !is_writable_by_all(environment.parent_path()))
      file = find_config(environment.parent_path());
  }
  return file;
}

class ConfigReader {
 public:
  ConfigReader(const CLI::App& command, const fs::path& file) : command_(command), file_(file) {}

  void add(std::string_view key, const toml::node& value,
           std::vector<std::string>& arguments) const {
    const std::string name = replace_all(lowercase(key), "_", "-");
    const CLI::Option* option = command_.get_option_no_throw("--" + name);
    // `submit` and `flags` choose their own output.
    if (command_.get_name() != "pack" && (option == nullptr || name == "json") &&
        command_.get_parent()->get_subcommand("pack")->get_option_no_throw("--" + name) != nullptr)
      return;
    if (option == nullptr || is_one_of(name, {"config", "help", "no-config", "version"}))
      throw unknown(key);
    if (is_one_of(name, {"from", "name", "prefix"}) &&
        command_.count("--from") + command_.count("--name") + command_.count("--prefix") > 0)
      return;
    if (option->get_expected() == 0) {
      if (!value.is_boolean()) throw invalid(key, "true or false");
      const bool has_opposite = command_.get_option_no_throw("--no-" + name) != nullptr;
      if (value.value_or(false) || has_opposite)
        arguments.push_back((value.value_or(false) ? "--" : "--no-") + name);
    } else if (const toml::array* items = value.as_array();
               items != nullptr && option->get_trigger_on_parse()) {
      for (const toml::node& item : *items) arguments.push_back(argument(name, item));
    } else {
      arguments.push_back(argument(name, value));
    }
  }

 private:
  // A number with a point is refused: TOML takes 3.10 for 3.1.
  std::string argument(const std::string& name, const toml::node& value) const {
    if (!value.is_string() && !value.is_integer()) throw invalid(name, "text in quotes");
    std::string text =
        value.is_string() ? value.value_or("") : std::to_string(value.value_or(std::int64_t{0}));
    if (text.empty()) throw invalid(name, "more than an empty text");
    if (is_one_of(name, {"from", "output", "prefix", "project-output", "sbom"}) && text != "-" &&
        !contains("/~", text[0]))
      text = (file_.parent_path() / text).string();
    return fmt::format("--{}={}", name, text);
  }

  UsageError invalid(std::string_view key, std::string_view expected) const {
    return UsageError("cannot use " + file_.string(), fmt::format("{} must be {}", key, expected));
  }

  UsageError unknown(std::string_view key) const {
    std::vector<std::string> names;
    for (const CLI::Option* option : command_.get_options())
      std::ranges::copy(option->get_lnames(), std::back_inserter(names));
    return UsageError(
        "cannot use " + file_.string(), fmt::format("there is no option named {}", key),
        suggestion(key, names).value_or("each key is a long option of `envpack pack`"));
  }

  const CLI::App& command_;
  const fs::path& file_;
};

}  // namespace

void add_config_options(const OptionGroup& group) {
  group.repeated(
      "--config", "FILE", [](const std::string& /*file*/) {},
      "Take options from it (default: the project's envpack.toml or pyproject.toml)");
  group.flag(
      "--no-config", [] {}, "Take no options from a file");
}

Config config_for(const CLI::App& command) {
  const CLI::Option* disabled = command.get_option_no_throw("--no-config");
  const fs::path file = disabled == nullptr || disabled->count() > 0 || names_archive(command)
                            ? ""
                            : chosen_config(command);
  if (file.empty()) return {};
  const toml::table whole = read_toml(file);
  const toml::table* nested = whole["tool"]["envpack"].as_table();
  // Filters apply in the order given, and the parser sorts by name.
  std::map<toml::source_position, std::pair<std::string_view, const toml::node*>> in_order;
  for (const auto& [key, value] : nested != nullptr ? *nested : whole)
    in_order[key.source().begin] = {key.str(), &value};
  Config config{file.string()};
  for (const auto& [position, setting] : in_order)
    ConfigReader(command, file).add(setting.first, *setting.second, config.arguments);
  return config;
}

}  // namespace envpack::cli
