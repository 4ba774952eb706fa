#include "base/parallel.hpp"

#include "support/scratch.hpp"

namespace envpack::test {

TEST(Cores, TheTightestVersion2QuotaOfAnyAncestorCounts) {
  const Scratch root;
  write_file(root / "proc/self/cgroup", "0::/jobs/one\n");
  write_file(root / "sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_core_limit(root.path()), std::nullopt);
  write_file(root / "sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroup_core_limit(root.path()), 3U);
}

TEST(Cores, AContainersVersion1QuotaCounts) {
  const Scratch root;
  write_file(root / "proc/self/cgroup", "4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n");
  write_file(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  write_file(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroup_core_limit(root.path()), 1U);
}

}  // namespace envpack::test
