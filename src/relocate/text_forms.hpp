#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "relocate/relocation.hpp"

namespace envpack {

/// Replaces each match in a text file: by a relative form if the file's format has one, and by the
/// anchor or destination if not.
std::vector<Patch> rewrite_text(std::string_view text, std::span<const Match> matches,
                                const FileTraits& file, const Relocation& relocation);

/// Python's record of its own build, in which every path into the prefix is meant as one.
bool is_sysconfig_data(std::string_view path);

}  // namespace envpack
