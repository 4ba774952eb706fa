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

/// Empties the DWARF sections of a 64-bit little-endian program or shared library. Without its
/// symbol table too, backtraces name only the functions that it exports. No patches for any file
/// that is laid out unusually.
std::vector<Patch> strip_debug_sections(const ReadAt& read, std::uint64_t size,
                                        bool with_symbols = false);

/// A change that moves no byte: the file grows to `size` with NULs, then the patches overwrite it.
struct Growth {
  std::uint64_t size = 0;
  std::vector<Patch> patches;
  /// Where the dynamic strings are, and where the patches put a copy of them.
  std::uint64_t strings_begin = 0;
  std::uint64_t strings_end = 0;
  std::uint64_t copy_begin = 0;
};

/// Makes a file load `library` before its other libraries, in place of any with the same file name.
/// Also gives it a new search path, unless that is empty. Nothing if the file cannot take the
/// change.
std::optional<Growth> add_dependency(const ReadAt& read, std::uint64_t size,
                                     std::string_view library, std::string_view search_path);

}  // namespace envpack::elf
