#pragma once

#include <string>
#include <vector>

#include "base/file.hpp"
#include "base/patch.hpp"
#include "elf/file.hpp"

namespace envpack::elf {

/// A new RPATH for an ELF file.
struct SearchPath {
  std::string directories;
  bool is_runpath = false;
};

/// Runs patchelf on a scratch copy of the entry at `path`. Throws if it is absent or fails.
void set_search_path(const File& copy, const SearchPath& wanted, std::string_view path);

/// Empties the DWARF sections of a 64-bit little-endian program or shared library. Its symbol table
/// stays, so backtraces still name functions. No patches for any file that is laid out unusually.
std::vector<Patch> strip_debug_sections(const ReadAt& read, std::uint64_t size);

}  // namespace envpack::elf
