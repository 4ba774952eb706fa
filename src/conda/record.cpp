#include "conda/record.hpp"

#include <algorithm>

#include "base/entry.hpp"
#include "base/entry_path.hpp"
#include "base/json.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace envpack::conda {
namespace {

using Json = simdjson::simdjson_result<simdjson::dom::element>;

/// conda-build and rattler-build both pad their placeholder to this.
constexpr std::size_t kUsualPlaceholder = 255;

std::string_view text_of(const Json& value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

template <typename Visit>
void for_each_item(const Json& value, Visit visit) {
  simdjson::dom::array items;
  if (value.get(items) != simdjson::SUCCESS) return;
  for (simdjson::dom::element item : items) visit(Json(std::move(item)));  // NOLINT(performance-*)
}

Record::Path parse_recorded_path(const Json& item) {
  const std::string_view shipped = text_of(item["sha256"]);
  const std::string_view installed = text_of(item["sha256_in_prefix"]);
  std::size_t placeholder = text_of(item["prefix_placeholder"]).size();
  // micromamba records no placeholder. The two hashes show that it replaced one.
  if (placeholder == 0 && !shipped.empty() && !installed.empty() && shipped != installed) {
    placeholder = kUsualPlaceholder;
  }
  return {std::string(text_of(item["_path"])),
          static_cast<std::uint16_t>(std::min<std::size_t>(placeholder, 4096)),
          placeholder == 0 ? short_hash(shipped) : 0, placeholder == 0 ? 0 : short_hash(installed)};
}

/// conda lists the files of a noarch package by their paths in the package. Only `files` says where
/// they went.
void place_noarch_paths(const Json& files, std::vector<Record::Path>& paths) {
  constexpr std::string_view kSite = "site-packages/";
  constexpr std::string_view kScripts = "python-scripts/";
  const auto in_site = std::ranges::find_if(
      paths, [&](const Record::Path& listed) { return listed.path.starts_with(kSite); });
  std::string library;
  if (in_site != paths.end()) {
    const std::string tail = "/" + in_site->path;
    for_each_item(files, [&](const Json& item) {
      const std::string_view file = text_of(item);
      if (file.ends_with(tail)) library = file.substr(0, file.size() - tail.size() + 1);
    });
  }
  for (Record::Path& listed : paths) {
    if (listed.path.starts_with(kSite)) listed.path.insert(0, library);
    if (listed.path.starts_with(kScripts)) listed.path.replace(0, kScripts.size(), "bin/");
  }
}

Record record_of(const simdjson::dom::object& json, std::string_view file_name) {
  Record record{join_path("conda-meta", name_of(file_name))};
  // The file's own name is NAME-VERSION-BUILD.json.
  std::string_view stem = name_of(file_name).substr(0, name_of(file_name).rfind('.'));
  for (const auto& [key, field] :
       {std::pair{"build", &record.package.build}, std::pair{"version", &record.package.version},
        std::pair{"name", &record.package.name}}) {
    const std::size_t dash = field == &record.package.name ? npos : stem.rfind('-');
    *field = text_of(json[key]).empty() ? stem.substr(dash + 1) : text_of(json[key]);
    stem = stem.substr(0, dash);
  }
  record.package.manager = "conda";

  for_each_item(json["depends"], [&](const Json& item) {
    // One with a condition, as in `a[when="python<3.11"]`, may rightly be missing.
    const std::string_view spec = text_of(item);
    if (contains(spec, "when=") || contains(spec, "; if ")) return;
    const std::string_view name = spec.substr(0, spec.find_first_of(" =<>[!~"));
    record.depends.emplace_back(name.substr(name.rfind(':') + 1));
  });
  for_each_item(json["paths_data"]["paths"],
                [&](const Json& item) { record.paths.push_back(parse_recorded_path(item)); });
  place_noarch_paths(json["files"], record.paths);
  if (record.paths.empty()) {
    for_each_item(json["files"],
                  [&](const Json& item) { record.paths.push_back({std::string(text_of(item))}); });
  }
  return record;
}

}  // namespace

Record parse_record(std::string_view text, std::string_view file_name) {
  return record_of(parse_json_object(text, file_name), file_name);
}

std::vector<Record> read_records(
    const fs::path& prefix, unsigned threads,
    const std::function<void(const Record&, const simdjson::dom::object&)>& also) {
  std::vector<std::string> names = list_directory(prefix / "conda-meta");
  std::erase_if(names, [&](const std::string& name) {
    return !is_record("conda-meta/" + name) || !is_file(prefix / "conda-meta" / name);
  });
  std::vector<Record> records(names.size());
  parallel_for(names.size(), threads, [&](std::size_t index, unsigned) {
    const std::string file = (prefix / "conda-meta" / names[index]).string();
    const simdjson::dom::object json = parse_json_object(read_file(file), file);
    records[index] = record_of(json, file);
    if (also) also(records[index], json);
  });
  return records;
}

std::vector<std::string> unmet_dependencies(const Record& record,
                                            const std::vector<Package>& packages) {
  std::vector<std::string> names;
  for (const std::string& name : record.depends) {
    if (!name.empty() && !name.starts_with("__") &&
        !(record.package.name == "python" && name == "pip") &&
        std::ranges::count(names, name) == 0 &&
        std::ranges::count(packages, name, &Package::name) == 0)
      names.push_back(name);
  }
  return names;
}

bool was_created_as(std::string_view history, std::string_view prefix) {
  const std::size_t start = std::min(history.find("# cmd:"), history.size());
  const std::string_view command = history.substr(start, history.find('\n', start) - start);
  bool names_it = false;
  for (const std::string_view word : split(command, ' ')) {
    if (names_it && name_of(word) == name_of(prefix)) return true;
    names_it = is_one_of(word, {"-p", "--prefix", "-n", "--name"});
  }
  return false;
}

bool is_record(std::string_view path) {
  return parent_of(path) == "conda-meta" && path.ends_with(".json") &&
         !name_of(path).starts_with('.');
}

}  // namespace envpack::conda
