#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

// An entry's path is bytes, relative to the root of its tree, with no "." or ".." and no slash at
// either end. The root itself is "". Nothing here touches the file system.
namespace envpack {

std::string_view parent_of(std::string_view path);
std::string_view name_of(std::string_view path);
std::string join_path(std::string_view directory, std::string_view name);
/// Whether `path` lies strictly below `directory`.
bool is_under(std::string_view path, std::string_view directory);
bool is_under_any(std::string_view path, std::initializer_list<std::string_view> directories);
/// The way from a directory to a path, with ".." as needed. "." if they are the same.
std::string relative_path(std::string_view from_directory, std::string_view to);
/// Removes ".", ".." and spare slashes. Nothing if ".." leaves the root.
std::optional<std::string> normalize_path(std::string_view path);

struct Resolution {
  enum class Outcome { inside, outside, loop };
  Outcome outcome;
  /// Where the path leads, whether or not anything is there. Otherwise the link at fault.
  std::string path;
};

/// Gives the target of the symlink at a path, or null for anything else.
using LinkTarget = std::function<const std::string*(std::string_view path)>;

/// Follows symlinks as the kernel would once the tree is unpacked in an unknown directory.
Resolution resolve_links(std::string_view path, const LinkTarget& link_target);

}  // namespace envpack
