#pragma once

#include <optional>
#include <string>

#include "base/elf.hpp"
#include "relocate/relocation.hpp"

namespace envpack {

/// `directory` of the archive, as the ELF file at `path` can name it.
std::string from_origin(std::string_view path, std::string_view directory);

/// An RPATH with its directories in the prefix named from $ORIGIN, as briefly as can be.
std::string relative_search_path(std::string_view search_path, std::string_view path,
                                 const PrefixMatcher& prefixes);

/// Does that in place, to an RPATH or to a library needed by absolute path. Nothing if the result
/// does not fit, and the file must grow. With no prefix in it, the patch changes nothing.
std::optional<Patch> patch_search_path(const ElfString& original, const ReadAt& read,
                                       const FileTraits& file, const PrefixMatcher& prefixes);

}  // namespace envpack
