#pragma once

#include <sys/stat.h>
#include <cstdint>
#include <memory>
#include <string>

namespace envpack {

enum class EntryType : std::uint8_t { file, directory, symlink, hard_link, special };

/// What an ELF file loses. Each includes the one before.
enum class Strip : std::uint8_t { nothing, debug_sections, symbol_table };

/// Tells whether a file on disk is still the one that was scanned.
struct FileIdentity {
  static FileIdentity of(const struct stat& status) {
    return {static_cast<std::uint64_t>(status.st_size), status.st_ino, status.st_mtim.tv_sec,
            status.st_mtim.tv_nsec};
  }
  bool operator==(const FileIdentity&) const = default;

  std::uint64_t size = 0;
  std::uint64_t inode = 0;
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;
};

/// Something to put in the archive, and where its content comes from.
struct Entry {
  static Entry directory(std::string path);
  static Entry symlink(std::string path, std::string target);
  static Entry generated(std::string path, std::string content, bool executable = false);
  /// Takes what is at `source`, following links. Throws if nothing is.
  static Entry copy_of(std::string path, const std::string& source);

  void set_status(const struct stat& status);
  std::uint64_t size() const { return content ? content->size() : identity.size; }

  std::string path;
  EntryType type = EntryType::file;
  bool executable = false;
  /// Bytecode, or its directory, that is not on disk: it is packed only if it can be compiled.
  bool to_compile = false;
  bool is_editable = false;  ///< It belongs in a project's archive, if there is to be one.
  Strip strip = Strip::nothing;
  std::uint16_t placeholder_length = 0;  ///< Of the path that conda replaced in it, or 0.
  std::int32_t error_number = 0;         ///< Why it could not be examined or listed.
  std::int32_t package = -1;             ///< Its owner's index among the environment's packages.
  std::uint64_t original_hash = 0;       ///< The first 64 bits of the SHA-256 that it shipped with.
  FileIdentity identity;
  std::string link;
  std::string source;  ///< Its file on disk, unless that is the same path under the tree's root.
  /// Packed in place of a file on disk. It is relocated only if `source` is set too.
  std::shared_ptr<const std::string> content;
};

/// The form of `original_hash`.
std::uint64_t short_hash(std::string_view sha256_hex);

}  // namespace envpack
