#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "relocate/relocation.hpp"

namespace envpack::relocate {

enum class MarshalStrings { file_names, all };

/// Relocates strings inside a .pyc file. Nothing if the file cannot be followed to its end.
std::optional<std::vector<Patch>> rewrite_marshal(std::string_view pyc, MarshalStrings which,
                                                  const Relocation& relocation);

}  // namespace envpack::relocate
