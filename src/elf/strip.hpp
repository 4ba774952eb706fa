#pragma once

#include <vector>

#include "base/patch.hpp"
#include "elf/file.hpp"

namespace envpack::elf {

/// Empties the DWARF sections of a 64-bit little-endian program or shared library. Its symbol table
/// stays, so backtraces still name functions. No patches for any file that is laid out unusually.
std::vector<Patch> strip_debug_sections(const ReadAt& read, std::uint64_t size);

}  // namespace envpack::elf
