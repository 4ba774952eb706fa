#include <sched.h>
#include <algorithm>
#include <thread>

#include "base/entry_path.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace envpack {
namespace {

std::optional<unsigned> quota_of_group(const fs::path& group) {
  std::string text;
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    text += read_file_if_present(group / name).value_or("") + " ";
  }
  const auto fields = words(text);
  if (fields.size() != 2) return std::nullopt;
  const std::int64_t quota = parse_integer(fields[0]).value_or(0);  // "max" or -1: no limit
  const std::int64_t period = parse_integer(fields[1]).value_or(0);
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>((quota + period - 1) / period);
}

}  // namespace

std::optional<unsigned> cgroup_core_limit(const fs::path& root) {
  std::optional<unsigned> limit;
  const std::string groups = read_file_if_present(root / "proc/self/cgroup").value_or("");
  for (const std::string_view line : lines(groups)) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const auto controllers = split(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(controllers, "cpu") == 0) continue;
    const fs::path mount = root / "sys/fs/cgroup" / std::string(fields[1]);
    // A limit on any ancestor binds. In a container the mount itself is the container's group.
    for (std::string_view group = fields[2];; group = parent_of(group)) {
      if (const auto quota = quota_of_group(mount / std::string(group))) {
        limit = std::min(*quota, limit.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return limit;
}

unsigned usable_cores() {
  cpu_set_t mask;
  const unsigned cores = ::sched_getaffinity(0, sizeof mask, &mask) == 0
                             ? static_cast<unsigned>(CPU_COUNT(&mask))
                             : std::thread::hardware_concurrency();
  return std::max(1U, std::min(cores, cgroup_core_limit("/").value_or(cores)));
}

}  // namespace envpack
