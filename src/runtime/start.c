// What runs before the program does.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime.h"

char root[PATH_MAX];

/// Only programs that are written in Go have this.
extern void _cgo_topofstack(void) __attribute__((weak));

void complain(const char* verb, const char* cause) {
  const char* line = join(join("envpack: cannot ", verb, " "), root, join(": ", cause, "\n"));
  if (write(STDERR_FILENO, line, strlen(line)) < 0) return;  // There is nobody else to tell.
}

/// Finds the root above this library's real file, and returns its .envpack/activation.
static char* read_settings(void) {
  Dl_info self;
  if (dladdr(root, &self) == 0 || realpath(self.dli_fname, root) == NULL) return NULL;
  *strrchr(root, '/') = '\0';
  int file = -1;
  for (char* slash = NULL; file < 0 && (slash = strrchr(root, '/')) != NULL;) {
    *slash = '\0';
    file = open(join(root, "/.envpack/activation", ""), O_RDONLY | O_CLOEXEC);
  }
  if (file < 0) return NULL;
  const off_t size = lseek(file, 0, SEEK_END);
  // The spare NULs end the list, even in a file that was cut short.
  char* settings = size < 0 ? NULL : calloc(size + 8, 1);
  const bool is_read = settings != NULL && pread(file, settings, size, 0) == size;
  close_for_real(file);
  return is_read ? settings : NULL;
}

/// Whether the program itself asks for this library, and so has not begun to run.
static bool is_in_packed_program(void) {
  const struct link_map* program = dlopen(NULL, RTLD_LAZY);
  const char* strings = NULL;
  for (const ElfW(Dyn)* entry = program->l_ld; entry->d_tag != DT_NULL; ++entry) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (entry->d_tag == DT_STRTAB) strings = (const char*)entry->d_un.d_ptr;
  }
  for (const ElfW(Dyn)* entry = program->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED && strstr(strings + entry->d_un.d_val, "libenvpack.so") != NULL)
      return true;
  }
  return false;
}

/// Starts the program again, with the variables as they now are. If that fails, it goes on.
static void restart(char** arguments) {
  char program[PATH_MAX] = "";
  if (!is_in_packed_program() || readlink("/proc/self/exe", program, sizeof program - 1) < 0)
    return;
  // Under `ld.so PROGRAM`, the loader has already taken its own arguments away.
  if (strncmp(strrchr(program, '/'), "/ld-", 4) == 0 || strstr(program, "/ld64.so") != NULL) return;
  syscall(SYS_execve, program, arguments, environ);
}

/// Python finds its files by its own name, which it looks up on PATH if that has no slash. But PATH
/// is about to change, and a launcher may have made the name up.
static void name_python_by_its_path(char** arguments) {
  char* path = (char*)getauxval(AT_EXECFN);  // NOLINT(performance-no-int-to-ptr)
  const char* slash = path != NULL ? strrchr(path, '/') : NULL;
  if (slash == NULL || strncmp(slash, "/python", 7) != 0 || !is_in_packed_program()) return;
  if (strchr(arguments[0], '/') == NULL || access(arguments[0], F_OK) != 0) arguments[0] = path;
}

// glibc passes main()'s arguments to constructors too.
__attribute__((constructor)) static void start(int count, char** arguments) {
  const int error_number = errno;
  prepare_launching();
  const char* off = get_variable("ENVPACK_NO_HOOK");
  if (off == NULL || *off == '\0' || strcmp(off, "0") == 0) {
    const char* settings = read_settings();
    if (settings == NULL) {
      strcpy(root, "the environment");
      complain("start", ".envpack/activation is missing");
    } else {
      int number = 0;
      for (; *settings != '\0'; ++settings) number = 10 * number + (*settings - '0');
      if (count > 0) name_python_by_its_path(arguments);
      const bool was_active = get_variable("_ENVPACK_ACTIVE") != NULL;
      const bool is_late = activate(settings + 1, number != 0 && open_anchor(number));
      replace_anchors_in_variables();
      // Go takes its variables from the stack, where the kernel put them.
      const bool is_missed =
          _cgo_topofstack != NULL && !was_active && get_variable("_ENVPACK_ACTIVE") != NULL;
      if ((is_late || is_missed) && count > 0) restart(arguments);
    }
  }
  errno = error_number;
}
