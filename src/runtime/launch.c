// An anchor path is good only in a process that holds the descriptor, and a child may keep what it
// is given: a compiler writes -rpath into a program, and Python makes sys.executable of its own
// name. So when a program starts another, each anchor in the command and in the variables becomes
// the real root.
//
// The exec functions may be called after vfork. They allocate on the stack, and change no memory.
#include <alloca.h>
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime.h"

/// A longer command goes on unchanged, since a thread's stack may be small.
enum { kMostStack = 256 << 10 };

typedef int (*Exec)(const char*, char* const*, char* const*);
typedef int (*Spawn)(pid_t*, const char*, const posix_spawn_file_actions_t*,
                     const posix_spawnattr_t*, char* const*, char* const*);

/// One of the two functions is set.
typedef struct {
  Exec exec;
  Spawn spawn;
  pid_t* child;
  const posix_spawn_file_actions_t* actions;
  const posix_spawnattr_t* attributes;
} Launcher;

static Exec libc_execve;
static Exec libc_execvpe;

void prepare_launching(void) {
  libc_execve = (Exec)dlsym(RTLD_NEXT, "execve");
  libc_execvpe = (Exec)dlsym(RTLD_NEXT, "execvpe");
  if (libc_execve == NULL) dlerror();  // The C library came first, so nothing calls this file.
}

/// Whether the root can stand inside a shell command, a list of paths or a linker's options.
static bool root_is_plain(void) {
  for (const unsigned char* at = (const unsigned char*)root; *at != '\0'; ++at) {
    if (*at < 0x80 && !isalnum(*at) && strchr("/._-+@", *at) == NULL) return false;
  }
  return true;
}

static const char* find_anchor(const char* text) {
  while (anchor != 0 && text != NULL && (text = strstr(text, anchor_path)) != NULL) {
    if (!isdigit((unsigned char)text[strlen(anchor_path)])) return text;
    ++text;
  }
  return NULL;
}

/// The bytes that with_root() may need. 0 if the text holds no anchor.
static size_t room_for(const char* text) {
  size_t count = 0;
  for (const char* at = text; (at = find_anchor(at)) != NULL; ++at) ++count;
  return count == 0 ? 0 : strlen(text) + count * strlen(root) + 1;
}

/// The text itself if it holds no anchor. Otherwise a copy at `*room`, which is moved past it.
static char* with_root(const char* text, char** room) {
  if (find_anchor(text) == NULL) return (char*)text;
  char* copy = *room;
  for (const char* at = NULL; (at = find_anchor(text)) != NULL;) {
    *room = stpcpy(mempcpy(*room, text, at - text), root);
    text = at + strlen(anchor_path);
    while (text[0] == '/' && text[1] == '/') ++text;  // Binaries pad the anchor with slashes.
  }
  *room = stpcpy(*room, text) + 1;
  return copy;
}

/// A script may look for the paths that it gave a shell in what comes back, as aclocal does. So a
/// shell's command keeps its anchors, unless a linker would write them into a program.
static bool is_command_to_keep(const char* command) {
  return command == NULL || strstr(command, "rpath") == NULL;
}

void replace_anchors_in_variables(void) {
  for (size_t at = 0; environ != NULL && environ[at] != NULL; ++at) {
    const size_t size = room_for(environ[at]);
    char* room = size > 0 && root_is_plain() ? malloc(size) : NULL;
    char* name = room != NULL ? with_root(environ[at], &room) : NULL;
    char* equals = name != NULL ? strchr(name, '=') : NULL;
    if (equals == NULL) continue;
    *equals = '\0';
    set_variable(name, equals + 1);
  }
}

static size_t length_of(char* const* list) {
  size_t length = 0;
  while (list != NULL && list[length] != NULL) ++length;
  return length;
}

static int launch(Launcher launcher, const char* path, char* const* arguments,
                  char* const* variables) {
  const bool is_anchored = restore_anchor();
  const size_t count = length_of(arguments);
  const size_t total = count + 1 + length_of(variables) + 1;
  // A root with a space or a comma is safe only as the name of the program.
  const size_t changed = root_is_plain() ? total : 1;
  const bool is_shell =
      count > 2 && strcmp(arguments[1], "-c") == 0 && strcmp(path, "/bin/sh") == 0;
  const size_t kept = is_shell && is_command_to_keep(arguments[2]) ? 2 : count;
  size_t room = room_for(path);
  for (size_t at = 0; at < changed && at + 1 < total; ++at) {
    if (at != count) room += room_for(at < count ? arguments[at] : variables[at - count - 1]);
  }
  if (is_anchored && room > 0 && room + total * sizeof(char*) <= kMostStack) {
    char** both = alloca(total * sizeof(char*));
    char* unused = alloca(room);
    for (size_t at = 0; at < total; ++at) {
      both[at] = at < count                       ? arguments[at]
                 : at == count || at + 1 == total ? NULL
                                                  : variables[at - count - 1];
      if (at < changed && at != kept) both[at] = with_root(both[at], &unused);
    }
    path = with_root(path, &unused);
    arguments = both;
    variables = both + count + 1;
  }
  if (launcher.exec != NULL) return launcher.exec(path, arguments, variables);
  return launcher.spawn(launcher.child, path, launcher.actions, launcher.attributes, arguments,
                        variables);
}

static int execute(bool searches_path, const char* path, char* const* arguments,
                   char* const* variables) {
  if (libc_execve == NULL) prepare_launching();  // Another library's constructor is calling.
  return launch((Launcher){.exec = searches_path ? libc_execvpe : libc_execve}, path, arguments,
                variables);
}

REPLACES_LIBC int execve(const char* path, char* const arguments[], char* const variables[]) {
  return execute(false, path, arguments, variables);
}

REPLACES_LIBC int execvpe(const char* name, char* const arguments[], char* const variables[]) {
  return execute(true, name, arguments, variables);
}

REPLACES_LIBC int execv(const char* path, char* const arguments[]) {
  return execute(false, path, arguments, environ);
}

REPLACES_LIBC int execvp(const char* name, char* const arguments[]) {
  return execute(true, name, arguments, environ);
}

static int execute_list(bool searches_path, bool has_variables, const char* path, const char* first,
                        va_list rest) {
  va_list counting;
  va_copy(counting, rest);
  size_t count = 1;
  for (const char* next = first; next != NULL; next = va_arg(counting, const char*)) ++count;
  va_end(counting);
  char** arguments = alloca(count * sizeof(char*));
  arguments[0] = (char*)first;
  for (size_t at = 1; at < count; ++at) arguments[at] = va_arg(rest, char*);
  return execute(searches_path, path, arguments, has_variables ? va_arg(rest, char**) : environ);
}

#define DEFINE_EXECL(name, searches_path, has_variables)                              \
  REPLACES_LIBC int name(const char* path, const char* first, ...) {                  \
    va_list rest;                                                                     \
    va_start(rest, first);                                                            \
    const int status = execute_list(searches_path, has_variables, path, first, rest); \
    va_end(rest);                                                                     \
    return status;                                                                    \
  }
DEFINE_EXECL(execl, false, false)
DEFINE_EXECL(execlp, true, false)
DEFINE_EXECL(execle, false, true)

// Without a version, older glibc gives the one from before 2.15, which behaves differently.
#define DEFINE_SPAWN(name)                                                                     \
  REPLACES_LIBC int name(                                                                      \
      pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,               \
      const posix_spawnattr_t* attributes, char* const arguments[], char* const variables[]) { \
    void* spawn = dlvsym(RTLD_NEXT, #name, "GLIBC_2.15");                                      \
    if (spawn == NULL) spawn = dlsym(RTLD_NEXT, #name);                                        \
    return launch((Launcher){NULL, (Spawn)spawn, child, actions, attributes}, path, arguments, \
                  variables);                                                                  \
  }
DEFINE_SPAWN(posix_spawn)
DEFINE_SPAWN(posix_spawnp)

// glibc closes these in the child without calling closefrom().
REPLACES_LIBC int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t* actions,
                                                           int first) {
  typedef int (*Add)(posix_spawn_file_actions_t*, int);
  const Add add = (Add)dlsym(RTLD_NEXT, "posix_spawn_file_actions_addclosefrom_np");
  if (add == NULL) return ENOSYS;
  if (first < 0 || first > anchor || anchor == 0 || add(actions, anchor + 1) != 0)
    return add(actions, first);
  int failure = 0;
  for (; first < anchor && failure == 0; ++first)
    failure = posix_spawn_file_actions_addclose(actions, first);
  return failure;
}

/// `*copy` is to be freed.
static const char* shell_command(const char* command, char** copy) {
  char* room = *copy =
      restore_anchor() && root_is_plain() && !is_command_to_keep(command) && room_for(command) > 0
          ? malloc(room_for(command))
          : NULL;
  return room != NULL ? with_root(command, &room) : command;
}

REPLACES_LIBC int system(const char* command) {
  char* copy = NULL;
  const int status =
      ((int (*)(const char*))dlsym(RTLD_NEXT, "system"))(shell_command(command, &copy));
  free(copy);
  return status;
}

REPLACES_LIBC FILE* popen(const char* command, const char* mode) {
  typedef FILE* (*Popen)(const char*, const char*);
  char* copy = NULL;
  FILE* pipe = ((Popen)dlsym(RTLD_NEXT, "popen"))(shell_command(command, &copy), mode);
  free(copy);
  return pipe;
}
