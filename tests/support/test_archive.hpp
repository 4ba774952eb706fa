#pragma once

#include <string>
#include <vector>

#include "envpack/validate.hpp"
#include "support/fake_elf.hpp"
#include "support/scratch.hpp"

namespace envpack::test {

/// The type flags of tar.
enum class Kind : char {
  file = '0',
  hard_link = '1',
  symlink = '2',
  device = '3',
  directory = '5',
  pipe = '6',
};

/// What follows an entry's data in a zip.
enum class Descriptor : std::uint8_t { none, narrow, wide };

struct TestEntry {
  static constexpr std::uint32_t kTime = 1'000'000'000;

  std::string path;
  std::string content;  ///< For a link, its target.
  std::uint32_t mode = 0644;
  Kind kind = Kind::file;
  std::uint32_t time = kTime;

  // Only in a tar.
  std::uint32_t owner = 0;
  bool has_attribute = false;

  // Only in a zip.
  bool is_stored = false;
  Descriptor descriptor = Descriptor::none;
  bool is_listed = true;  ///< In the central directory.
};

/// An archive with any entries at all. It is written here byte by byte, so that it shares no
/// mistake with the readers and refuses nothing. Each change returns a changed copy.
class TestArchive {
 public:
  /// A sound environment without links. Its Python is an ELF file that cannot run.
  static TestArchive python(const std::string& version = "3.11");

  /// Appends an entry, even if its name is taken.
  TestArchive add(TestEntry entry) const;
  TestArchive without(const std::string& path) const;
  /// Moves every entry into a directory.
  TestArchive under(const std::string& directory) const;

  // These replace an entry of the same name.
  TestArchive file(const std::string& path, std::string content = "x",
                   std::uint32_t mode = 0644) const;
  TestArchive elf(const std::string& path, const FakeElf& elf, std::uint32_t mode = 0755) const;
  TestArchive link(const std::string& path, const std::string& target) const;
  TestArchive directory(const std::string& path, std::uint32_t mode = 0755) const;

  /// Adds conda-meta beside lib, so that repairing it bundles nothing.
  TestArchive as_conda() const;
  TestArchive with_digests() const;
  /// Adds envpack's manifest, and the digests of the files so far.
  TestArchive with_manifest(const std::string& destination = "") const;

  std::string tar() const;
  std::string tar_gz() const;
  std::string zip() const;
  /// In the format that the name's suffix stands for, which may also be zst, xz or bz2.
  std::string bytes_for(const std::string& name) const;

 private:
  std::vector<TestEntry> entries_;
};

std::string gzipped(std::string_view bytes);

/// Validates these bytes as a file of that name, which may end in "#alias".
ValidateResult validate_bytes(std::string_view bytes, const std::string& name = "env.tar.gz",
                              const ClusterOptions& cluster = {});

}  // namespace envpack::test
