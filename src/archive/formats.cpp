// The one table of formats. It feeds the readers, writers, --help, completions and manual.
#include "archive/formats.hpp"

#include <archive.h>
#include <algorithm>

#include "base/text.hpp"

namespace envpack::archive {
namespace {

using namespace compress;

constexpr FormatInfo kFormats[] = {
    {Format::tar_gz, "tar.gz", "tgz", Container::tar, "\x1F\x8B", 2, 9, ARCHIVE_FILTER_GZIP,
     make_gzip_codec},
    {Format::zip, "zip", "", Container::zip, "PK\3\4", 2, 9},
    {Format::tar, "tar", "", Container::tar, "", 4, 9, ARCHIVE_FILTER_NONE, make_copying_codec},
    {Format::tar_zst, "tar.zst", "tzst", Container::tar, "\x28\xB5\x2F\xFD", 3, 19,
     ARCHIVE_FILTER_ZSTD, make_zstd_codec},
    {Format::tar_bz2, "tar.bz2", "tbz2", Container::tar, "BZh", 4, 9, ARCHIVE_FILTER_BZIP2},
    {Format::tar_xz, "tar.xz", "txz", Container::tar, "\3757zXZ", 4, 9, ARCHIVE_FILTER_XZ,
     make_xz_codec},
    {Format::parcel, "parcel", "", Container::tar, "", 2, 9, ARCHIVE_FILTER_GZIP, make_gzip_codec},
    {Format::squashfs, "squashfs", "", Container::squashfs, "hsqs", 4, 9},
    {Format::directory, "no-archive", "", Container::directory, "", 4, 9},
};

/// Before POSIX, a tar had no magic: only octal numbers where the mode, owner, size and time go.
bool is_tar_header(std::string_view head) {
  return head.size() == 512 &&
         (head.substr(257, 5) == "ustar" ||
          head.find_first_not_of(std::string_view(" 01234567\0", 10), 100) >= 156);
}

}  // namespace

std::span<const FormatInfo> all_formats() {
  return kFormats;
}

const FormatInfo& info_of(Format format) {
  return *std::ranges::find(kFormats, format, &FormatInfo::format);
}

const FormatInfo* format_of_content(std::string_view head) {
  for (const FormatInfo& info : kFormats) {
    if (info.magic.empty() || !head.starts_with(info.magic)) continue;
    // A plain tar starts with its first entry's name, which may look like a magic made of letters.
    if (!std::ranges::all_of(info.magic, is_letter) || !is_tar_header(head)) return &info;
  }
  if (head.starts_with("PK\5\6")) return &info_of(Format::zip);  // With no entries.
  // pzstd starts with a "skippable frame", whose first byte varies.
  if (head.substr(head.empty() ? 0 : 1).starts_with("\x2A\x4D\x18"))
    return &info_of(Format::tar_zst);
  return is_tar_header(head) ? &info_of(Format::tar) : nullptr;
}

}  // namespace envpack::archive

namespace envpack {

std::optional<Format> parse_format(std::string_view name) {
  const std::string lower = lowercase(name.substr(name.starts_with('.') ? 1 : 0));
  for (const archive::FormatInfo& info : archive::all_formats()) {
    if (!lower.empty() && is_one_of(lower, {info.name, info.short_name})) return info.format;
  }
  return std::nullopt;
}

std::optional<Format> format_of_file_name(std::string_view file_name) {
  for (auto dot = file_name.find('.'); dot != npos; dot = file_name.find('.', dot + 1)) {
    if (const auto format = parse_format(file_name.substr(dot))) return format;
  }
  return std::nullopt;
}

std::string_view to_string(Format format) {
  return archive::info_of(format).name;
}

}  // namespace envpack
