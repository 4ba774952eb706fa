#pragma once

#include <cstdint>
#include <string_view>

#include "envpack/error.hpp"

// What envpack will read from an archive. docs/safety.md states these.
namespace envpack::archive::limits {

inline constexpr std::uint64_t kEntries = 3'000'000;
inline constexpr std::uint64_t kImpliedDirectories = 1'000'000;
inline constexpr std::size_t kNameBytes = 4095;
inline constexpr std::ptrdiff_t kNameDepth = 255;
inline constexpr std::uint64_t kAllNameBytes = 512ULL << 20;
inline constexpr std::uint64_t kExpandedBytes = 128ULL << 30;
/// Of one file that has to be held whole, and of all that is kept of such files.
inline constexpr std::uint64_t kBufferedBytes = 256ULL << 20;
inline constexpr std::uint64_t kKeptBytes = 512ULL << 20;
/// JSON takes up to a hundred times its size once it is parsed.
inline constexpr std::uint64_t kManifestBytes = 4ULL << 20;

inline Error exceeded(const std::string& cause) {
  return Error("the archive is past a limit", cause,
               "no real environment comes near it: check where the archive came from");
}

/// Counts an archive's entries. `pack` writes none that this would refuse to read.
class EntryBudget {
 public:
  void spend(std::string_view path, std::string_view link, std::uint64_t size);

 private:
  std::uint64_t entries_ = 0;
  std::uint64_t name_bytes_ = 0;
  std::uint64_t expanded_ = 0;
};

/// Counts the paths that entries land on. Implied directories and links make those more, and
/// longer, than the names in the archive.
class PathBudget {
 public:
  void spend(std::string_view path) {
    if ((bytes_ += path.size()) > kAllNameBytes)
      throw exceeded("once unpacked, its paths take over 512 MiB");
  }

  /// For a directory that is made only because an entry lies in it.
  void imply_directory() {
    if (++implied_ > kImpliedDirectories)
      throw exceeded("its paths imply over 1,000,000 directories");
  }

 private:
  std::uint64_t implied_ = 0;
  std::uint64_t bytes_ = 0;
};

/// Stops an archive whose links are made to take long to follow.
class LinkBudget {
 public:
  void spend(std::string_view step) {
    constexpr std::uint64_t kBytes = 8ULL << 30;
    if ((spent_ += step.size() + 256) > kBytes)
      throw exceeded("its links take over 30,000,000 steps to follow");
  }

 private:
  std::uint64_t spent_ = 0;
};

}  // namespace envpack::archive::limits
