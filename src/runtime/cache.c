#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime.h"

/// Caches hold code, so one that another user could write to would let them run theirs.
static bool is_private_directory(const char* path) {
  struct stat status;
  return syscall(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISDIR(status.st_mode) && status.st_uid == geteuid() && (status.st_mode & 0077) == 0 &&
         access(path, W_OK) == 0;
}

const char* private_cache(void) {
  const char* home = get_variable("HOME");
  if (home != NULL && access(home, W_OK) == 0) {
    if (access(join(home, "/.cache", ""), W_OK) == 0 || errno == ENOENT) return NULL;
  }
  char name[32];
  snprintf(name, sizeof name, "/envpack-cache-%u", geteuid());
  const char* const parents[] = {get_variable("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
  for (size_t at = 0; at < sizeof parents / sizeof *parents; ++at) {
    if (parents[at] == NULL || parents[at][0] != '/') continue;
    const char* path = join(parents[at], name, "");
    if (mkdir(path, 0700) != 0 && errno != EEXIST) continue;
    if (is_private_directory(path)) return path;
    // Somebody else has taken the name.
    if ((path = mkdtemp((char*)join(path, "-XXXXXX", ""))) != NULL) return path;
  }
  return NULL;
}
