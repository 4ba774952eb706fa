// The parsers of what installers, and envpack itself, record about an environment.
#include <algorithm>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "fuzz/targets.hpp"
#include "relocate/metadata.hpp"
#include "scan/base_python.hpp"
#include "scan/conda_record.hpp"
#include "scan/distribution.hpp"
#include "scan/editable_sources.hpp"

namespace envpack::fuzz {
namespace {

/// A finder's paths are looked up on disk, so only those below the working directory are tried.
bool names_only_local_paths(std::string_view source) {
  return std::ranges::all_of(lines(source), [](std::string_view line) {
    return std::ranges::none_of(python_strings(line), [](const std::string& value) {
      return value.starts_with('/') || contains(value, "..");
    });
  });
}

}  // namespace

void metadata(std::string_view input) {
  constexpr std::string_view kRecord = "conda-meta/a-1.0-0.json";
  if (!refuses([&] { parse_conda_record(input, kRecord); })) {
    require(!refuses([&] { parse_conda_record(scrub_metadata(kRecord, input), kRecord); }),
            "a record is still one without its credentials");
  }
  scrub_metadata("conda-meta/history", input);
  parse_venv_config(input);
  parse_record(input);
  if (!input.empty() && input == trim(input) && input == without_bom(input) &&
      !contains(input, '\n')) {
    require(parse_record(record_line(input)) == std::vector{std::string(input)},
            "a RECORD gives back the path that was written");
  }
  package_of_metadata(input);
  version_in_metadata(input);
  script_of_stub(input);
  if (names_only_local_paths(input)) modules_of_finder(input);
}

void manifest(std::string_view input) {
  Manifest parsed;
  if (!refuses([&] { parsed = parse_manifest(input); })) {
    const Manifest again = parse_manifest(format_manifest(parsed));
    require(again.alias == parsed.alias && again.anchor == parsed.anchor &&
                again.destination == parsed.destination &&
                again.activation.path == parsed.activation.path &&
                again.activation.variables == parsed.activation.variables,
            "a manifest reads back as it was written");
  }

  std::map<std::string, std::vector<AnchorSpan>> anchors;
  if (!refuses([&] { anchors = parse_anchors(input); })) {
    std::string list;
    for (const auto& [path, spans] : anchors) {
      for (const AnchorSpan& span : spans) list += format_anchor_line(path, span);
    }
    require(parse_anchors(list) == anchors, "anchors read back as they were written");
  }

  const Digest digest = Digest::of("");
  paths_that_differ(input, [&](const std::string&) { return &digest; });
  const auto only_input = [&](const std::string& path) {
    return path == input ? &digest : nullptr;
  };
  require(paths_that_differ(format_digest_line(input, digest), only_input).empty(),
          "a digest is found under any name");
}

}  // namespace envpack::fuzz
