#include "scan/conda_record.hpp"

#include <fmt/format.h>
#include <simdjson.h>
#include <algorithm>

#include "base/entry_path.hpp"
#include "base/text.hpp"
#include "envpack/error.hpp"
#include "scan/entry.hpp"

namespace envpack {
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

CondaRecord::Path parse_recorded_path(const Json& item) {
  const std::string_view shipped = text_of(item["sha256"]);
  const std::string_view installed = text_of(item["sha256_in_prefix"]);
  std::size_t placeholder = text_of(item["prefix_placeholder"]).size();
  // micromamba records no placeholder. The two hashes show that it replaced one.
  if (placeholder == 0 && !shipped.empty() && !installed.empty() && shipped != installed) {
    placeholder = kUsualPlaceholder;
  }
  return {std::string(text_of(item["_path"])),
          static_cast<std::uint16_t>(std::min<std::size_t>(placeholder, 4096)),
          placeholder == 0 ? short_hash(shipped) : 0};
}

}  // namespace

bool is_conda_record(std::string_view path) {
  return parent_of(path) == "conda-meta" && path.ends_with(".json") &&
         !name_of(path).starts_with('.');
}

CondaRecord parse_conda_record(std::string_view text, std::string_view file_name) {
  thread_local simdjson::dom::parser parser;
  text = without_bom(text);
  const Json json = parser.parse(text.data(), text.size());
  if (const auto failure = json.get_object().error()) {
    throw Error(fmt::format("cannot read {}", file_name),
                fmt::format("it is not a JSON object: {}", simdjson::error_message(failure)),
                "reinstall the package, or delete the file if the package is gone");
  }
  CondaRecord record;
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
    record.depends.emplace_back(text_of(item).substr(0, text_of(item).find_first_of(" =<>[")));
  });
  for_each_item(json["paths_data"]["paths"],
                [&](const Json& item) { record.paths.push_back(parse_recorded_path(item)); });
  if (record.paths.empty()) {
    for_each_item(json["files"],
                  [&](const Json& item) { record.paths.push_back({std::string(text_of(item))}); });
  }
  return record;
}

}  // namespace envpack
