// The parsers of what installers, and envpack itself, record about an environment.
#include <algorithm>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "conda/record.hpp"
#include "fuzz/targets.hpp"
#include "python/distribution.hpp"
#include "python/editable.hpp"
#include "python/venv.hpp"
#include "relocate/metadata.hpp"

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
  if (!refuses([&] { conda::parse_record(input, kRecord); })) {
    require(
        !refuses([&] { conda::parse_record(relocate::scrub_metadata(kRecord, input), kRecord); }),
        "a record is still one without its credentials");
  }
  relocate::has_credentials(kRecord, input);
  relocate::scrub_file_list(input);
  python::parse_venv_config(input);
  python::parse_record(input);
  if (!input.empty() && input == trim(input) && input == without_bom(input) &&
      !contains(input, '\n')) {
    require(python::parse_record(python::record_line(input)) == std::vector{std::string(input)},
            "a RECORD gives back the path that was written");
  }
  python::package_of_metadata(input);
  python::version_in_metadata(input);
  python::script_of_stub(input);
  if (names_only_local_paths(input)) python::modules_of_finder(input);
}

void manifest(std::string_view input) {
  archive::Manifest parsed;
  if (!refuses([&] { parsed = archive::parse_manifest(input); })) {
    const archive::Manifest again = archive::parse_manifest(archive::format_manifest(parsed));
    require(again.alias == parsed.alias && again.anchor == parsed.anchor &&
                again.destination == parsed.destination &&
                again.activation.path == parsed.activation.path &&
                again.activation.variables == parsed.activation.variables,
            "a manifest reads back as it was written");
  }

  std::map<std::string, std::vector<archive::AnchorSpan>> anchors;
  if (!refuses([&] { anchors = archive::parse_anchors(input); })) {
    std::string list;
    for (const auto& [path, spans] : anchors) {
      for (const archive::AnchorSpan& span : spans) list += archive::format_anchor_line(path, span);
    }
    require(archive::parse_anchors(list) == anchors, "anchors read back as they were written");
  }

  const Digest digest = Digest::of("");
  archive::paths_that_differ(input, [&](const std::string&) { return &digest; });
  const auto only_input = [&](const std::string& path) {
    return path == input ? &digest : nullptr;
  };
  require(
      archive::paths_that_differ(archive::format_digest_line(input, digest), only_input).empty(),
      "a digest is found under any name");
}

}  // namespace envpack::fuzz
