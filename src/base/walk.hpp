#pragma once

#include <functional>
#include <vector>

#include "base/entry.hpp"
#include "base/file.hpp"

namespace envpack {

/// Says which paths to pass over, with all below them. It is called from several threads.
using Skip = std::function<bool(std::string_view path)>;

/// Lists everything below a directory, in no particular order, without following links. What
/// cannot be examined is listed with its error, since it may yet be excluded.
std::vector<Entry> walk(const fs::path& root, unsigned threads, const Skip& skip);

/// Lists a directory outside the environment, to appear in the archive at `path`. A link that
/// leaves that directory is replaced by its content if it leads to a file under `trusted`; any
/// other is kept.
std::vector<Entry> borrow_directory(std::string_view path, const fs::path& directory,
                                    const fs::path& trusted, unsigned threads, const Skip& skip);

}  // namespace envpack
