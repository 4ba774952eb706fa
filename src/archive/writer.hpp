#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "archive/header.hpp"

namespace envpack {

/// An entry, or one stretch of a large file.
struct Piece {
  Header header;
  std::uint64_t offset = 0;
  std::string_view data;

  bool is_first() const { return offset == 0; }
  bool is_last() const { return offset + data.size() == header.size; }
};

/// Writes an archive from batches of pieces. All the costly work is in encoding, which threads do
/// side by side. The result depends on how pieces are batched, and not on who encodes them.
class ArchiveWriter {
 public:
  /// Appends an encoded batch. These must run one at a time, in the order of the batches.
  using Append = std::function<void()>;

  /// Belongs to one thread.
  class Encoder {
   public:
    virtual ~Encoder() = default;
    virtual Append encode(std::span<const Piece> batch) = 0;
  };

  virtual ~ArchiveWriter() = default;
  virtual std::unique_ptr<Encoder> make_encoder() = 0;
  /// Until this is called, the archive has no valid ending.
  virtual void finish() = 0;
};

}  // namespace envpack
