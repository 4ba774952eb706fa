#pragma once

#include "archive/writer.hpp"

namespace envpack {

/// Puts every entry below `root`, after entries for that directory and those above it.
std::unique_ptr<ArchiveWriter> make_nesting_writer(std::unique_ptr<ArchiveWriter> writer,
                                                   const std::string& root);

}  // namespace envpack
