#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace envpack {

enum class Format : std::uint8_t {
  tar_gz,
  zip,
  tar,
  tar_zst,
  tar_bz2,
  tar_xz,
  parcel,
  squashfs,
  directory
};

/// From a name such as "tar.gz", "tgz" or "no-archive", in any letter case.
std::optional<Format> parse_format(std::string_view name);
/// From the suffix of a file's name, in any letter case.
std::optional<Format> format_of_file_name(std::string_view file_name);
/// Such as "tar.gz".
std::string_view to_string(Format format);

}  // namespace envpack
