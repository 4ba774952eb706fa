// Opening the root as the anchor's descriptor, and keeping it open when a program closes "all" of
// its descriptors, as most do before they start another.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime.h"

int anchor;
char anchor_path[32];
static struct stat root_status;

/// The C library's second name for close().
extern int __close(int descriptor);

int close_for_real(int descriptor) {
  return __close(descriptor);
}

// Before glibc 2.33 there is no function named fstat or stat.
static bool leads_to_root(int descriptor) {
  struct stat status;
  return syscall(SYS_fstat, descriptor, &status) == 0 && status.st_dev == root_status.st_dev &&
         status.st_ino == root_status.st_ino;
}

/// False once the program has put a descriptor of its own there, which it may then close.
static bool is_anchor_between(unsigned first, unsigned last) {
  return anchor != 0 && first <= (unsigned)anchor && (unsigned)anchor <= last &&
         leads_to_root(anchor);
}

/// Unlike dup2, F_DUPFD never closes a descriptor that is in use. Returns why it failed, or null.
static const char* open_root_as(int number) {
  const int directory = open(root, O_RDONLY | O_DIRECTORY);
  if (directory < 0) return "it cannot be opened";
  if (directory == number) return NULL;
  int copy = fcntl(directory, F_DUPFD, number);
  struct rlimit limit;
  if (copy < 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    const struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0) copy = fcntl(directory, F_DUPFD, number);
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  close_for_real(directory);
  if (copy < 0) return "the hard limit on open files does not allow descriptor %d";
  if (copy == number) return NULL;
  close_for_real(copy);
  return "descriptor %d is in use";
}

bool open_anchor(int number) {
  snprintf(anchor_path, sizeof anchor_path, "/proc/self/fd/%d", number);
  syscall(SYS_newfstatat, AT_FDCWD, root, &root_status, 0);
  const bool is_inherited = leads_to_root(number);
  // That of another packed environment gives way: its programs will open it again.
  if (!is_inherited && faccessat(number, ".envpack", F_OK, 0) == 0) close_for_real(number);
  const char* failure = is_inherited ? NULL : open_root_as(number);
  if (failure == NULL) {
    anchor = number;
  } else {
    char cause[80];
    snprintf(cause, sizeof cause, failure, number);
    complain("anchor", cause);
  }
  return is_inherited;
}

bool restore_anchor(void) {
  if (anchor == 0) return false;
  return leads_to_root(anchor) ? fcntl(anchor, F_SETFD, 0) == 0 : open_root_as(anchor) == NULL;
}

REPLACES_LIBC int close(int descriptor) {
  return is_anchor_between(descriptor, descriptor) ? 0 : close_for_real(descriptor);
}

// Its number is the same on every CPU, and older headers lack it.
static int close_range_for_real(unsigned first, unsigned last, int flags) {
  return (int)syscall(436, first, last, flags);
}

REPLACES_LIBC int close_range(unsigned first, unsigned last, int flags) {
  if (!is_anchor_between(first, last)) return close_range_for_real(first, last, flags);
  const unsigned kept = anchor;
  if (first < kept && close_range_for_real(first, kept - 1, flags) != 0) return -1;
  return last > kept ? close_range_for_real(kept + 1, last, flags) : 0;
}

REPLACES_LIBC void closefrom(int first) {
  if (first < 0) first = 0;
  if (close_range(first, UINT_MAX, 0) == 0) return;
  const long end = sysconf(_SC_OPEN_MAX);  // Linux before 5.9 has no close_range.
  for (int descriptor = first; descriptor < end; ++descriptor) close(descriptor);
}
