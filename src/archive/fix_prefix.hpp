#pragma once

#include <map>
#include <string>

#include "base/file.hpp"

// Does what an archive's own bin/conda-unpack would, without running it. The tree must be one that
// was just extracted, so that nobody else can change it.
namespace envpack::archive {

/// For conda-pack's archives. Returns the placeholder's length in each binary that had one.
std::map<std::string, std::size_t> replace_placeholders(const fs::path& root,
                                                        const std::string& prefix);

/// For envpack's own. Throws if the prefix does not fit a binary.
void replace_anchors(const fs::path& root, const std::string& prefix);

}  // namespace envpack::archive
