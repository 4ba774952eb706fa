#include "base/write_guard.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <cstdint>

namespace envpack {
namespace {

bool write_setting(const char* path, std::string_view text) {
  const int descriptor = ::open(path, O_WRONLY | O_CLOEXEC);
  return descriptor >= 0 && ::write(descriptor, text.data(), text.size()) > 0;
}

// Landlock's numbers are the same on every architecture, and older kernel headers lack them.
void forbid_writes_outside_dev() {
  constexpr long kCreateRuleset = 444, kAddRule = 445, kRestrictSelf = 446;
  constexpr std::uint64_t kWriteFile = 0x2, kRemoveOrMakeAnything = 0x1FF0;
  constexpr int kPathBeneath = 1;
  const std::uint64_t handled = kWriteFile | kRemoveOrMakeAnything;
  const long rules = ::syscall(kCreateRuleset, &handled, sizeof handled, 0);
  if (rules < 0) return;
  const struct __attribute__((packed)) {
    std::uint64_t allowed;
    std::int32_t directory;
  } devices{kWriteFile, ::open("/dev", O_PATH | O_CLOEXEC)};
  ::syscall(kAddRule, rules, kPathBeneath, &devices, 0);
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  ::syscall(kRestrictSelf, rules, 0);
}

}  // namespace

WriteGuard::WriteGuard(std::string directory)
    : directory_(std::move(directory)),
      user_map_(fmt::format("{0} {0} 1", ::geteuid())),
      group_map_(fmt::format("{0} {0} 1", ::getegid())) {}

void WriteGuard::enter() const noexcept {
  if (!directory_.empty() && !mount_read_only()) forbid_writes_outside_dev();
}

bool WriteGuard::mount_read_only() const noexcept {
  const bool has_namespace =
      ::unshare(CLONE_NEWNS) == 0 || (::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
                                      write_setting("/proc/self/setgroups", "deny") &&
                                      write_setting("/proc/self/uid_map", user_map_) &&
                                      write_setting("/proc/self/gid_map", group_map_));
  const char* path = directory_.c_str();
  struct statvfs mounted {};
  if (!has_namespace || ::statvfs(path, &mounted) != 0) return false;
  // In a user namespace, a remount that would drop one of these flags is refused.
  const unsigned long kept = mounted.f_flag & (MS_NOSUID | MS_NODEV | MS_NOEXEC);
  return ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
         ::mount(path, path, nullptr, MS_BIND | MS_REC, nullptr) == 0 &&
         ::mount(nullptr, path, nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, nullptr) == 0;
}

}  // namespace envpack
