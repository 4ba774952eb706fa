#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "elf/file.hpp"
#include "relocate/relocation.hpp"

namespace envpack::relocate {

/// Chooses the rewriters for a file that is held whole, and joins their answers.
Rewrite relocate_file(std::string_view bytes, const FileTraits& file, const Relocation& relocation);

/// The same for a text file that is too large to hold, which gets no relative form but its
/// shebang. Nothing if the file turns out to be binary.
std::optional<Rewrite> relocate_large_text(const ReadAt& read, std::uint64_t size,
                                           const FileTraits& file, const Relocation& relocation);

}  // namespace envpack::relocate
