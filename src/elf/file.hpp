#pragma once

#include <elf.h>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "base/patch.hpp"
#include "elf/platform.hpp"

namespace envpack::elf {

/// The tables of an ELF file of any class and byte order, in the 64-bit structures of this machine.
/// A table that the file cuts short has fewer rows than the header says.
class Tables {
 public:
  /// Nothing unless the file has an ELF header.
  static std::optional<Tables> of(const ReadAt& read);

  const Elf64_Ehdr& header() const { return header_; }
  Platform platform() const;
  std::vector<Elf64_Phdr> segments() const;
  std::vector<Elf64_Shdr> sections() const;
  /// Up to the first DT_NULL.
  std::vector<Elf64_Dyn> dynamic_entries(const Elf64_Phdr& segment) const;
  /// Whether it is a 64-bit program or library in this machine's byte order, with whole tables, and
  /// nothing after them. Anything there is a payload that the program may find by the file's size.
  bool can_be_edited(std::uint64_t file_size) const;
  std::string bytes_at(std::uint64_t offset, std::size_t size) const;

 private:
  explicit Tables(ReadAt read) : read_(std::move(read)) {}

  ReadAt read_;
  Elf64_Ehdr header_{};
};

/// Where in the file the byte is that gets loaded at an address.
std::optional<std::uint64_t> offset_of_address(std::span<const Elf64_Phdr> segments,
                                               std::uint64_t address);

/// For a file that can_be_edited().
template <typename Row>
Patch patch_of_rows(std::uint64_t offset, const std::vector<Row>& rows) {
  const std::size_t size = rows.size() * sizeof(Row);
  return {offset, size, std::string(reinterpret_cast<const char*>(rows.data()), size)};
}

struct String {
  std::string text;
  std::uint64_t offset = 0;  ///< In the file.
};

struct VersionNeed {
  std::string library;
  std::string version;  ///< Such as "GLIBC_2.17".
};

/// What the dynamic loader reads in an ELF file.
struct Info {
  Platform platform;
  bool is_linux = true;
  std::string interpreter;  ///< The loader that a dynamic program names.
  std::string soname;
  std::vector<String> needed;
  /// DT_RUNPATH, or else DT_RPATH, which also serves whatever this file loads.
  std::optional<String> search_path;
  bool is_runpath = false;
  std::vector<VersionNeed> version_needs;  ///< Without the weak ones.
  /// Later bytes, such as debug sections, are never mapped. 0 for an object file.
  std::uint64_t loaded_size = 0;

  /// Whether it names a library, in whatever directory.
  bool needs(std::string_view name) const;
  /// A dynamic one. Some libraries can be run too.
  bool is_program(std::string_view path) const;
};

inline bool has_magic(std::string_view head) {
  return head.starts_with("\177ELF");
}

/// Nothing unless the file has an ELF header. Damaged parts are left empty.
std::optional<Info> parse(const ReadAt& read);
std::optional<Info> parse(const fs::path& path);

}  // namespace envpack::elf
