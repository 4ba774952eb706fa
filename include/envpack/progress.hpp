#pragma once

#include <cstdint>
#include <string_view>

namespace envpack {

/// Follows a long operation. Calls never overlap, but may come from any thread.
class Progress {
 public:
  virtual ~Progress() = default;

  /// The total is 0 if it is not known. Throwing from here cancels the operation, which then leaves
  /// nothing behind.
  virtual void update(std::uint64_t /*done_bytes*/, std::uint64_t /*total_bytes*/) {}
  /// Something that takes long is about to start, such as an upload. The text is for people.
  virtual void announce(std::string_view /*text*/) {}
  /// A step of pack() has ended. The outcome says, for people, what it decided.
  virtual void step(std::string_view /*name*/, std::string_view /*outcome*/, double /*seconds*/) {}
};

}  // namespace envpack
