#include "relocate/search_path.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "elf/libraries.hpp"

namespace envpack::relocate {
namespace {

// The linker lets a short symbol share the end of a longer string, so the safe edit replaces only
// the prefix and leaves the rest where it is.
std::optional<std::string> pad_in_place(std::string_view search_path, std::string_view path,
                                        const PrefixMatcher& prefixes) {
  const std::string root = elf::from_origin(path, "");
  std::string result(search_path);
  for (const std::string_view directory : split(search_path, ':')) {
    if (!prefixes.entry_named_by(directory)) continue;
    const std::size_t width = prefixes.leading_length(directory);
    if (root.size() > width) return std::nullopt;
    result.replace(static_cast<std::size_t>(directory.data() - search_path.data()), width,
                   root + std::string(width - root.size(), '/'));
  }
  return result;
}

}  // namespace

std::string relative_search_path(std::string_view search_path, std::string_view path,
                                 const PrefixMatcher& prefixes) {
  std::vector<std::string> directories;
  for (const std::string_view directory : split(search_path, ':')) {
    const auto inside = prefixes.entry_named_by(directory);
    directories.push_back(inside ? elf::from_origin(path, *inside) : std::string(directory));
  }
  return fmt::format("{}", fmt::join(directories, ":"));
}

std::optional<Patch> patch_search_path(const elf::String& original, const ReadAt& read,
                                       const FileTraits& file, const PrefixMatcher& prefixes) {
  const std::size_t length = original.text.size();
  const std::string after = read(original.offset + length, file.placeholder_length);
  const std::size_t nuls = std::min(after.find_first_not_of('\0'), after.size());
  std::string brief = relative_search_path(original.text, file.path, prefixes);
  brief.resize(std::max(brief.size(), length), '\0');
  // Where conda has moved the end of this string already, nothing can still share it.
  const bool fits = brief.size() < length + nuls;
  if (!fits || !was_shortened_by_conda(file.placeholder_length, nuls)) {
    if (auto padded = pad_in_place(original.text, file.path, prefixes))
      return Patch{original.offset, length, std::move(*padded)};
  }
  if (!fits) return std::nullopt;
  return Patch{original.offset, brief.size(), brief};
}

std::optional<elf::SearchPath> longer_search_path(const elf::Info& info, const ReadAt& read,
                                                  const FileTraits& file,
                                                  const PrefixMatcher& prefixes) {
  if (!info.search_path || patch_search_path(*info.search_path, read, file, prefixes))
    return std::nullopt;
  return elf::SearchPath{relative_search_path(info.search_path->text, file.path, prefixes),
                         info.is_runpath};
}

}  // namespace envpack::relocate
