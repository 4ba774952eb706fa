#pragma once

#include <functional>
#include <vector>

#include "base/file.hpp"
#include "scan/entry.hpp"

namespace envpack {

/// Says which paths to pass over, with all below them. It is called from several threads.
using Skip = std::function<bool(std::string_view path)>;

/// Lists everything below a directory, in no particular order, without following links. What
/// cannot be examined is listed with its error, since it may yet be excluded.
std::vector<Entry> walk(const fs::path& root, unsigned threads, const Skip& skip);

}  // namespace envpack
