#pragma once

#include <optional>

#include "base/file.hpp"

namespace envpack {

/// The cores that this process may use: its affinity mask, capped by its cgroup's CPU quota.
unsigned usable_cores();

/// The quota of cgroup v1 or v2, rounded up to whole cores. /proc and /sys are taken from `root`.
std::optional<unsigned> cgroup_core_limit(const fs::path& root);

}  // namespace envpack
