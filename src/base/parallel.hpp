#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "base/file.hpp"

namespace envpack {

/// Runs `work(index, thread)` for each index below `count`, handing indexes out in order. After a
/// failure none is handed out, and the failure with the lowest index is thrown.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t index, unsigned thread)>& work);

/// Runs numbered steps one at a time and in order, whichever thread has them and whenever.
/// Every number from 0 must be given once, unless the sequence is abandoned.
class Sequence {
 public:
  /// Thrown to a thread that waits for a step which will never run.
  struct Abandoned {};

  /// Returns without waiting for earlier steps. The thread that supplies the last of them runs it.
  void post(std::size_t number, std::function<void()> step);
  /// Waits until all steps below `number` have run.
  void wait_for(std::size_t number);
  void abandon();

 private:
  std::mutex mutex_;
  std::condition_variable advanced_;
  std::map<std::size_t, std::function<void()>> waiting_;
  std::size_t next_ = 0;
  bool abandoned_ = false;
};

/// The cores that this process may use: its affinity mask, capped by its cgroup's CPU quota.
unsigned usable_cores();

/// The quota of cgroup v1 or v2, rounded up to whole cores. /proc and /sys are taken from `root`.
std::optional<unsigned> cgroup_core_limit(const fs::path& root);

}  // namespace envpack
