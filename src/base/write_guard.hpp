#pragma once

#include <string>

namespace envpack {

/// Keeps a child process from changing a directory, by what the kernel allows a user to do: a
/// read-only mount in a private namespace, or else Landlock (Linux 5.13), which also works in
/// containers. Where the kernel offers neither, it does nothing.
class WriteGuard {
 public:
  /// An empty path guards nothing.
  explicit WriteGuard(std::string directory);

  /// For the child, between fork and exec. It allocates nothing.
  void enter() const noexcept;

 private:
  bool mount_read_only() const noexcept;

  std::string directory_;
  std::string user_map_;
  std::string group_map_;
};

}  // namespace envpack
