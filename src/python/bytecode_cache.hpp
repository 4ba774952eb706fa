#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/digest.hpp"

// What was compiled before, in envpack's cache. Both calls do nothing if the cache cannot be used.
namespace envpack::python {

/// Nothing if it is not there, or is damaged.
std::optional<std::string> find_cached_bytecode(const Digest& key);
void cache_bytecode(const Digest& key, std::string_view bytecode);

}  // namespace envpack::python
