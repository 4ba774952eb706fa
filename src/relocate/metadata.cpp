#include "relocate/metadata.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/entry_path.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace envpack::relocate {
namespace {

constexpr std::string_view kUrlEnd = " \t\r\n\"";

/// Passes each URL of a text, from just after its "://", through `edit`.
template <typename Edit>
std::string edit_urls(std::string_view text, std::string_view start, Edit edit) {
  std::string result;
  for (std::size_t at = text.find(start); at != npos; at = text.find(start)) {
    result += text.substr(0, at + start.size());
    text.remove_prefix(at + start.size());
    const std::string_view url = text.substr(0, text.find_first_of(kUrlEnd));
    result += edit(url);
    text.remove_prefix(url.size());
  }
  return result.append(text);
}

std::string without_secrets(std::string_view url) {
  // A password may hold an unescaped "/" or "@", so it ends at the last "@". In a URL with no
  // password, an "@" after the host names a git revision.
  const std::string_view first = url.substr(0, url.find('/'));
  const std::size_t colon = first.find(':');
  const bool has_password = colon != npos && !parse_integer(first.substr(colon + 1));
  const std::size_t at = has_password ? url.rfind('@') : first.rfind('@');
  std::string result(at == npos || url.substr(0, at) == "git" ? url : url.substr(at + 1));
  result.resize(std::min(result.find('?'), result.size()));
  // Anaconda's form: host/t/TOKEN/channel.
  if (const std::size_t token = result.find("/t/"); token != npos) {
    result.erase(token, result.find('/', token + 3) - token);
  }
  return result;
}

/// A local channel, wheel or project lies among the builder's own directories.
std::string without_local_paths(std::string_view text) {
  return edit_urls(text, "file://",
                   [](std::string_view path) { return "/local/" + std::string(name_of(path)); });
}

std::string scrub_text(std::string_view text) {
  return without_local_paths(without_credentials(text));
}

std::string scrub_history(std::string_view text) {
  std::string kept;
  for (const std::string_view line : lines(text)) {
    if (!line.starts_with("# cmd:")) kept += scrub_text(line) + "\n";
  }
  return kept;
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

}  // namespace

bool is_install_metadata(std::string_view path) {
  return path == "conda-meta/history" || path.ends_with(".dist-info/direct_url.json") ||
         (path.ends_with(".json") && parent_of(path) == "conda-meta");
}

std::string without_credentials(std::string_view text) {
  return edit_urls(text, "://", without_secrets);
}

bool has_credentials(std::string_view path, std::string_view text) {
  if (without_credentials(text) == text) return false;
  if (!path.ends_with(".json")) return true;
  try {  // An escape, as in "https://host\nname@example.org", can look like a password.
    for (const auto [key, value] : parse_json_object(text, path)) {
      if (!lists_files(key) && edit_json(value, without_credentials) != simdjson::minify(value))
        return true;
    }
    return false;
  } catch (const Error&) {
    return true;
  }
}

std::string scrub_metadata(std::string_view path, std::string_view text) {
  return path.ends_with(".json") ? scrub_metadata(parse_json_object(text, path))
                                 : scrub_history(text);
}

std::string scrub_metadata(const simdjson::dom::object& record) {
  std::string kept;
  for (const auto [key, value] : record) {
    const bool about_builder = is_one_of(key, {"auth", "token", "link", "extracted_package_dir",
                                               "package_tarball_full_path", "installed_by"});
    if (about_builder || !std::ranges::all_of(key, is_word_character)) continue;
    kept += fmt::format("{}\"{}\":", kept.empty() ? "" : ",\n", key);
    kept += lists_files(key) ? simdjson::minify(value) : edit_json(value, scrub_text);
  }
  return "{" + kept + "}\n";
}

}  // namespace envpack::relocate
