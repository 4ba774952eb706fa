#include "envpack/format.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace envpack {
namespace {

using FormatName = std::pair<std::string_view, Format>;

/// The first name of each is the usual one.
constexpr FormatName kFormatNames[] = {{"tar.gz", Format::tar_gz},
                                       {"tgz", Format::tar_gz},
                                       {"zip", Format::zip},
                                       {"tar", Format::tar},
                                       {"tar.zst", Format::tar_zst},
                                       {"tzst", Format::tar_zst},
                                       {"tar.bz2", Format::tar_bz2},
                                       {"tbz2", Format::tar_bz2},
                                       {"tar.xz", Format::tar_xz},
                                       {"txz", Format::tar_xz},
                                       {"parcel", Format::parcel},
                                       {"squashfs", Format::squashfs},
                                       {"no-archive", Format::directory}};

}  // namespace

std::optional<Format> parse_format(std::string_view name) {
  const std::string lower = lowercase(name.substr(name.starts_with('.') ? 1 : 0));
  const auto* found = std::ranges::find(kFormatNames, lower, &FormatName::first);
  return found == std::end(kFormatNames) ? std::nullopt : std::optional(found->second);
}

std::optional<Format> format_of_file_name(std::string_view file_name) {
  for (auto dot = file_name.find('.'); dot != npos; dot = file_name.find('.', dot + 1)) {
    if (const auto format = parse_format(file_name.substr(dot))) return format;
  }
  return std::nullopt;
}

std::string_view to_string(Format format) {
  return std::ranges::find(kFormatNames, format, &FormatName::second)->first;
}

}  // namespace envpack
