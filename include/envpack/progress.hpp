#pragma once

#include <cstdint>

namespace envpack {

/// Follows a long operation. Calls never overlap, but may come from any thread.
class Progress {
 public:
  virtual ~Progress() = default;

  /// The total is 0 if it is not known. Throwing from here cancels the operation, which then leaves
  /// nothing behind.
  virtual void update(std::uint64_t /*done_bytes*/, std::uint64_t /*total_bytes*/) {}
};

}  // namespace envpack
