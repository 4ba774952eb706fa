#include "relocate/metadata.hpp"

#include <fmt/format.h>
#include <simdjson.h>
#include <algorithm>

#include "base/entry_path.hpp"
#include "base/text.hpp"
#include "envpack/error.hpp"

namespace envpack {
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
  // Users leave "/" and "@" unescaped in passwords. Without one, a later "@" is a git revision.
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

std::string scrub_json(std::string_view path, std::string_view text) {
  thread_local simdjson::dom::parser parser;
  text = without_bom(text);
  simdjson::dom::object record;
  if (const auto failure = parser.parse(text.data(), text.size()).get(record)) {
    throw Error(fmt::format("cannot remove credentials from {}", path),
                simdjson::error_message(failure), "reinstall the package, or --exclude the file");
  }
  std::string kept;
  for (const auto [key, value] : record) {
    const bool about_builder = is_one_of(key, {"auth", "token", "link", "extracted_package_dir",
                                               "package_tarball_full_path", "installed_by"});
    if (about_builder || !std::ranges::all_of(key, is_word_character)) continue;
    const std::string json = simdjson::minify(value);
    const bool lists_files = key == "files" || key == "paths_data";
    kept += fmt::format("{}\"{}\":", kept.empty() ? "" : ",\n", key);
    kept += lists_files ? json : scrub_text(json);
  }
  return "{" + kept + "}\n";
}

}  // namespace

bool is_install_metadata(std::string_view path) {
  return path == "conda-meta/history" || path.ends_with(".dist-info/direct_url.json") ||
         (path.ends_with(".json") && parent_of(path) == "conda-meta");
}

std::string without_credentials(std::string_view text) {
  return edit_urls(text, "://", without_secrets);
}

std::string scrub_metadata(std::string_view path, std::string_view text) {
  return path.ends_with(".json") ? scrub_json(path, text) : scrub_history(text);
}

}  // namespace envpack
