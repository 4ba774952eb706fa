#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace envpack {

/// Gives bytes of a file: fewer than asked for where the file, or what is kept of it, ends.
using ReadAt = std::function<std::string(std::uint64_t offset, std::size_t size)>;

ReadAt reader_of(std::string_view bytes);
ReadAt reader_of(const File& file);

struct ElfString {
  std::string text;
  std::uint64_t offset = 0;  ///< In the file.
};

struct VersionNeed {
  std::string library;
  std::string version;  ///< Such as "GLIBC_2.17".
};

/// What the dynamic loader reads in an ELF file.
struct Elf {
  std::string architecture;  ///< As `uname -m` spells it.
  bool is_linux = true;
  std::string interpreter;  ///< The loader that a dynamic program names.
  std::string soname;
  std::vector<ElfString> needed;
  /// DT_RUNPATH, or else DT_RPATH, which also serves whatever this file loads.
  std::optional<ElfString> search_path;
  bool is_runpath = false;
  std::vector<VersionNeed> version_needs;  ///< Without the weak ones.
  /// Later bytes, such as debug sections, are never mapped. 0 for an object file.
  std::uint64_t loaded_size = 0;
};

inline bool is_elf(std::string_view head) {
  return head.starts_with("\177ELF");
}

/// Nothing unless the file has an ELF header. Damaged parts are left empty.
std::optional<Elf> read_elf(const ReadAt& read);
std::optional<Elf> read_elf(const fs::path& path);

}  // namespace envpack
