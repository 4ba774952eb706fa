#pragma once

#include <optional>
#include <string>

#include "elf/edit.hpp"
#include "elf/file.hpp"
#include "relocate/relocation.hpp"

namespace envpack::relocate {

/// Whether the NULs after a string show that conda has moved its end, where it would have `left`
/// that many. A file that has been rebuilt since has few. The placeholder's length may be a guess.
constexpr bool was_shortened_by_conda(std::size_t left, std::size_t nuls) {
  return left > 0 && nuls > std::min<std::size_t>(left, 16);
}

/// An RPATH with its directories in the prefix named from $ORIGIN, as briefly as can be.
std::string relative_search_path(std::string_view search_path, std::string_view path,
                                 const PrefixMatcher& prefixes);

/// Does that in place, to an RPATH or to a library needed by absolute path. Nothing if the result
/// does not fit, and the file must grow. With no prefix in it, the patch changes nothing.
std::optional<Patch> patch_search_path(const elf::String& original, const ReadAt& read,
                                       const FileTraits& file, const PrefixMatcher& prefixes);

/// The RPATH that a file needs, if it has no room for it and must be given to patchelf.
std::optional<elf::SearchPath> longer_search_path(const elf::Info& info, const ReadAt& read,
                                                  const FileTraits& file,
                                                  const PrefixMatcher& prefixes);

}  // namespace envpack::relocate
