#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// The variables that a file of activation spells out, read without running it.
namespace envpack::relocate {

/// Whether a path from the root is a script or a list of variables that activation uses.
bool is_activation_file(std::string_view path);

struct Assignment {
  std::string name;
  /// Without quotes, and without what the shell would fill in. If that starts a path, "~" stands
  /// for it.
  std::string value;
  bool is_live = true;  ///< False in a comment.
};

std::vector<Assignment> assignments_in(std::string_view path, std::string_view text);

/// The file with no trace of the values of those variables.
std::string without_assignments(std::string_view path, std::string_view text,
                                const std::function<bool(const std::string& name)>& is_removed);

}  // namespace envpack::relocate
