#include "archive/limits.hpp"

#include <fmt/format.h>
#include <algorithm>

namespace envpack::archive::limits {

void EntryBudget::spend(std::string_view path, std::string_view link, std::uint64_t size) {
  if (path.ends_with('/')) path.remove_suffix(1);
  if (++entries_ > kEntries) throw exceeded("it has over 3,000,000 entries");
  if (std::max(path.size(), link.size()) > kNameBytes)
    throw exceeded(fmt::format("a name is over {} bytes: {}...", kNameBytes, path.substr(0, 60)));
  if (std::ranges::count(path, '/') > kNameDepth) {
    throw exceeded(
        fmt::format("a name is over {} directories deep: {}...", kNameDepth, path.substr(0, 60)));
  }
  if ((name_bytes_ += path.size() + link.size()) > kAllNameBytes)
    throw exceeded("its names take over 512 MiB");
  if (size > kExpandedBytes || (expanded_ += size) > kExpandedBytes)
    throw exceeded(fmt::format("with {}, it expands to over 128 GiB", path));
}

}  // namespace envpack::archive::limits
