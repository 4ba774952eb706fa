#pragma once

#include <optional>
#include <string>

#include "base/elf.hpp"
#include "pack/plan.hpp"

namespace envpack {

/// The RPATH that a file needs, if it has no room for it and must be given to patchelf.
std::optional<SearchPath> longer_search_path(const Elf& elf, const ReadAt& read,
                                             const FileTraits& file, const Plan& plan);

/// Runs patchelf on a scratch copy of the entry at `path`. Throws if it is absent or fails.
void set_search_path(const File& copy, const SearchPath& wanted, std::string_view path);

}  // namespace envpack
