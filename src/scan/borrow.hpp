#pragma once

#include "scan/walk.hpp"

namespace envpack {

/// Lists a directory outside the environment, to appear in the archive at `path`. A link that
/// leaves that directory is replaced by its content if it leads to a file under `trusted`; any
/// other is kept.
std::vector<Entry> borrow_directory(std::string_view path, const fs::path& directory,
                                    const fs::path& trusted, unsigned threads, const Skip& skip);

}  // namespace envpack
