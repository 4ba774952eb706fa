#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

struct evp_md_ctx_st;
struct XXH3_state_s;

namespace envpack {

/// Identifies a file's content. It is built from blocks, so that threads can share a large file.
struct Digest {
  static constexpr std::size_t kBlockSize = 1 << 20;

  static Digest of(std::string_view content);
  /// From the digests of all of a file's blocks.
  static Digest of_blocks(std::span<const Digest> blocks);

  std::string hex() const;
  bool operator==(const Digest&) const = default;

  std::array<char, 16> bytes{};
};

struct DigestHash {
  std::size_t operator()(const Digest& digest) const;
};

/// Digests one file after another, each from pieces of any size.
class DigestStream {
 public:
  DigestStream();
  void update(std::string_view bytes);
  Digest finish();

 private:
  void end_block();

  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
  std::size_t in_block_ = 0;
  std::vector<Digest> blocks_;
};

class Sha256 {
 public:
  Sha256();
  Sha256& update(std::string_view bytes);
  std::string hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

/// In hexadecimal.
std::string sha256_of(const ReadAt& read);
/// Empty if there is no regular file there.
std::string sha256_if_file(const fs::path& path);
/// Throws if it cannot be read.
std::string sha256_of_file(const fs::path& path);

/// The eight bytes of SipHash-c-d under a 16-byte key.
std::string siphash(std::string_view key, std::string_view bytes, unsigned c, unsigned d);

}  // namespace envpack
