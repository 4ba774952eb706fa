#pragma once

#include <string>

#include "base/file.hpp"

namespace envpack::elf {

/// A new RPATH for an ELF file.
struct SearchPath {
  std::string directories;
  bool is_runpath = false;
};

/// Runs patchelf on a scratch copy of the entry at `path`. Throws if it is absent or fails.
void set_search_path(const File& copy, const SearchPath& wanted, std::string_view path);

}  // namespace envpack::elf
