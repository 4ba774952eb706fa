#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace envpack::source {

enum class GitStatus : std::uint8_t {
  tracked,
  untracked,
  ignored,
  unknown,  ///< There are rules that might ignore it, and git is not installed.
};

/// What git says of files in a project. All paths are absolute, and go through no link. Where there
/// is no repository that git will read, the project's .gitignore files still count.
std::map<std::string, GitStatus> git_statuses(const fs::path& project,
                                              const std::vector<std::string>& files);

}  // namespace envpack::source
