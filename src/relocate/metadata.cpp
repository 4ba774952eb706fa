#include "relocate/metadata.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/entry_path.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "python/distribution.hpp"
#include "secrets/secrets.hpp"

namespace envpack::relocate {
namespace {

/// A local channel, wheel or project lies among the builder's own directories.
std::string without_local_paths(std::string_view text) {
  constexpr std::string_view kStart = "file://";
  std::string result;
  for (std::size_t at = text.find(kStart); at != npos; at = text.find(kStart)) {
    result += text.substr(0, at + kStart.size());
    text.remove_prefix(at + kStart.size());
    const std::string_view path = text.substr(0, text.find_first_of(" \t\r\n\""));
    result.append("/local/").append(name_of(path));
    text.remove_prefix(path.size());
  }
  return result.append(text);
}

std::string scrub_text(std::string_view text) {
  return without_local_paths(secrets::without_credentials(text));
}

/// A value as compact JSON, with `edit` applied to each string in it that holds a URL.
std::string edit_json(const simdjson::dom::element& value, std::string (*edit)(std::string_view)) {
  const auto quoted = [&](std::string_view text) { return nlohmann::json(edit(text)).dump(); };
  std::string json = simdjson::minify(value);
  if (!contains(json, "://")) return json;
  if (value.is_string()) return quoted(std::string_view(value));
  json.clear();
  if (value.is_array()) {
    for (const auto item : simdjson::dom::array(value)) json += "," + edit_json(item, edit);
    return "[" + json.substr(1) + "]";
  }
  for (const auto [key, item] : simdjson::dom::object(value))
    json += "," + quoted(key) + ":" + edit_json(item, edit);
  return "{" + json.substr(1) + "}";
}

bool lists_files(std::string_view key) {
  return key == "files" || key == "paths_data";
}

/// One item of a record's paths_data. A file that holds the prefix has a hash and a size of its own
/// in each install. That its two hashes differ is kept: micromamba records nothing else of it.
std::string scrub_listed_file(const simdjson::dom::element& item) {
  simdjson::dom::object fields;
  std::string_view shipped;
  std::string_view installed;
  std::string_view type;
  // pixi gives the script that it writes for an entry point a hash as if it had been shipped.
  const bool was_shipped =
      item["sha256"].get(shipped) == simdjson::SUCCESS &&
      !(item["path_type"].get(type) == simdjson::SUCCESS && type.ends_with("entry_point"));
  const bool has_own_hash = item["sha256_in_prefix"].get(installed) == simdjson::SUCCESS;
  if (item.get(fields) != simdjson::SUCCESS ||
      (was_shipped && (!has_own_hash || shipped == installed)))
    return simdjson::minify(item);
  std::string json;
  for (const auto [key, value] : fields) {
    if (key == "size_in_bytes" || (key.starts_with("sha256") && !was_shipped)) continue;
    json += fmt::format(
        "{}{}:{}", json.empty() ? "" : ",", nlohmann::json(key).dump(),
        key == "sha256_in_prefix" ? '"' + std::string(64, '0') + '"' : simdjson::minify(value));
  }
  return "{" + json + "}";
}

std::string scrub_paths_data(const simdjson::dom::element& data) {
  simdjson::dom::array items;
  if (data["paths"].get(items) != simdjson::SUCCESS) return simdjson::minify(data);
  std::string json = R"({"paths_version":1,"paths":[)";
  for (const auto item : items)
    json.append(json.ends_with('[') ? "" : ",").append(scrub_listed_file(item));
  return json + "]}";
}

/// A script names the prefix, and the other two name the place that was installed from.
bool differs_between_installs(std::string_view listed) {
  return listed.starts_with("../") || ends_with_any(listed, {".pth", "-info/direct_url.json"});
}

}  // namespace

bool is_install_metadata(std::string_view path) {
  return path == "conda-meta/history" || path.ends_with(".dist-info/direct_url.json") ||
         (path.ends_with(".json") && parent_of(path) == "conda-meta");
}

bool is_installer_note(std::string_view path) {
  return ends_with_any(path, {".dist-info/uv_cache.json", ".dist-info/uv_build.json"});
}

bool has_credentials(std::string_view path, std::string_view text) {
  if (!secrets::has_credential_url(text)) return false;
  if (!path.ends_with(".json")) return true;
  const auto blank_if_secret = [](std::string_view value) {
    return std::string(secrets::has_credential_url(value) ? "" : value);
  };
  try {  // An escape, as in "https://host\nname@example.org", can look like a password.
    for (const auto [key, value] : parse_json_object(text, path)) {
      if (!lists_files(key) && edit_json(value, blank_if_secret) != simdjson::minify(value))
        return true;
    }
    return false;
  } catch (const Error&) {
    return true;
  }
}

// conda needs its history to exist, and then takes what is installed for what was asked for.
std::string scrub_metadata(std::string_view path, std::string_view text) {
  return path.ends_with(".json") ? scrub_metadata(parse_json_object(text, path)) : "";
}

std::string scrub_metadata(const simdjson::dom::object& record) {
  const bool is_from_folder = record["dir_info"].error() == simdjson::SUCCESS;
  std::string kept;
  for (const auto [key, value] : record) {
    const bool about_builder = is_one_of(
        key, {"auth", "token", "link", "extracted_package_dir", "package_tarball_full_path",
              "installed_by", "requested_spec", "requested_specs"});
    if (about_builder || !std::ranges::all_of(key, is_word_character)) continue;
    kept += fmt::format("{}\"{}\":", kept.empty() ? "" : ",\n", key);
    kept += key == "paths_data"              ? scrub_paths_data(value)
            : key == "files"                 ? simdjson::minify(value)
            : key == "url" && is_from_folder ? R"("file:///local")"
                                             : edit_json(value, scrub_text);
  }
  return "{" + kept + "}\n";
}

std::string scrub_file_list(std::string_view text) {
  std::string kept;
  bool has_changed = false;
  for (const std::string_view line : lines(text)) {
    const std::string path = python::path_in_record_line(line);
    if (is_installer_note(path) || (differs_between_installs(path) && !line.ends_with(",,"))) {
      if (!is_installer_note(path)) kept += python::record_line(path);
      has_changed = true;
    } else {
      kept.append(line).append("\n");
    }
  }
  return has_changed ? kept : std::string(text);
}

}  // namespace envpack::relocate
