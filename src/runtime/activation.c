// Sets the variables that activating the environment would. docs/manifest.md has the records.
//
// _ENVPACK_ACTIVE names the root that is active, so that this happens once in a process tree.
// _ENVPACK_SET_NAME is the value that NAME was given, and _ENVPACK_OLD_NAME the one that it had.
// With those, a program of another packed environment can take the change back.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime.h"

/// Only a process that has Python in it has this.
extern int Py_IsInitialized(void) __attribute__((weak));

static const char kSet[] = "_ENVPACK_SET_";
static const char kOld[] = "_ENVPACK_OLD_";

static bool has_changed_an_early_variable;

/// If so, hook.py has yet to run.
static bool is_python_starting(void) {
  return Py_IsInitialized != NULL && !Py_IsInitialized();
}

typedef struct {
  char kind;
  const char* name;
  const char* value;
  const char* value_if_set;
} Record;

static bool next_record(const char** at, Record* record) {
  if (**at == '\0') return false;
  record->kind = **at;
  record->name = *at + 1;
  record->value = strchr(record->name, '\0') + 1;
  record->value_if_set = strchr(record->value, '\0') + 1;
  *at = strchr(record->value_if_set, '\0') + 1;
  return true;
}

static const char* root_in_url(void) {
  const char* url = "";
  for (const char* at = root; *at != '\0'; ++at)
    url = join(url, *at == '%' ? "%25" : *at == ' ' ? "%20" : (const char[]){*at, '\0'}, "");
  return url;
}

/// Replaces the marks, of which \4 stands for `given`.
static const char* expand(const char* value, const char* given) {
  const char* mark = strpbrk(value, "\1\2\3\4");
  if (mark == NULL) return value;
  const char* part = *mark == '\1'   ? root
                     : *mark == '\2' ? strpbrk(root, "% ") != NULL ? root_in_url() : root
                     : *mark == '\3' ? get_variable("HOME")
                                     : given;
  const char* before = strndup(value, mark - value);
  return join(before != NULL ? before : "", part != NULL ? part : "", expand(mark + 1, given));
}

/// The loader reads these, and so do libraries whose constructors may run before ours.
static void change_variable(const char* name, const char* value) {
  static const char* const kEarly[] = {"LD_",   "GLIBC_",    "MALLOC_",  "OMP_",
                                       "GOMP_", "OPENBLAS_", "GFORTRAN_"};
  for (size_t at = 0; at < sizeof kEarly / sizeof *kEarly; ++at)
    has_changed_an_early_variable |= strncmp(name, kEarly[at], strlen(kEarly[at])) == 0;
  set_variable(name, value);
}

static bool are_equal(const char* one, const char* other) {
  return one != NULL && other != NULL && strcmp(one, other) == 0;
}

static void put(const char* name, const char* value) {
  const char* old = get_variable(name);
  const char* kept = get_variable("ENVPACK_KEEP");
  if (are_equal(old, value)) return;
  if (old != NULL && kept != NULL && strstr(join(",", kept, ","), join(",", name, ",")) != NULL)
    return;
  change_variable(name, value);
  // PATH is never taken back, so the programs of an outer environment can still be found.
  if (strcmp(name, "PATH") == 0) return;
  const char* mark = join(kSet, name, "");
  if (old != NULL && !are_equal(old, get_variable(mark))) set_variable(join(kOld, name, ""), old);
  set_variable(mark, value);
}

/// A variable that somebody has changed since stays as it is.
static void undo_other_environment(void) {
  for (size_t at = 0; environ != NULL && environ[at] != NULL; ++at) {
    const char* equals = strchr(environ[at], '=');
    if (equals == NULL || strncmp(environ[at], kSet, strlen(kSet)) != 0) continue;
    const char* mark = strndup(environ[at], equals - environ[at]);
    if (mark == NULL) return;
    const char* name = mark + strlen(kSet);
    if (are_equal(get_variable(name), equals + 1))
      change_variable(name, get_variable(join(kOld, name, "")));
    set_variable(join(kOld, name, ""), NULL);
    set_variable(mark, NULL);
    at = (size_t)-1;  // The list has changed, so start again.
  }
}

/// Takes the quotes off one shell word, in place. Returns what follows its line.
static char* unquote(char* word) {
  char* out = word;
  bool is_quoted = false;
  for (; *word != '\0' && (is_quoted || *word != '\n'); ++word) {
    if (*word == '\'') {
      is_quoted = !is_quoted;
    } else {
      if (!is_quoted && *word == '\\' && word[1] != '\0') ++word;
      *out++ = *word;
    }
  }
  char* next = *word == '\0' ? word : word + 1;
  *out = '\0';
  return next;
}

/// run_scripts.sh prints a line "_envpack_put NAME 'VALUE'" for each variable, then ": done".
static void run_scripts(void) {
  static const char kPut[] = "_envpack_put ";
  FILE* shell =
      popen("exec bash \"$_ENVPACK_ACTIVE/.envpack/run_scripts.sh\" 3>&1 >/dev/null", "re");
  char* output = NULL;
  size_t size = 0;
  char* at = shell != NULL && getdelim(&output, &size, '\0', shell) > 0 ? output : "";
  if (shell != NULL) pclose(shell);
  while (strncmp(at, kPut, strlen(kPut)) == 0 && strchr(at + strlen(kPut), ' ') != NULL) {
    char* name = at + strlen(kPut);
    char* value = strchr(name, ' ');
    *value++ = '\0';
    at = unquote(value);
    put(name, value);
  }
  if (strcmp(at, ": done\n") != 0)
    complain("activate", "its scripts did not run to their end in bash");
}

static void apply(const Record* record) {
  const char* old = get_variable(record->name);
  if (record->kind == 'v') {
    // An empty search path has nothing to add, while an empty setting is still the user's choice.
    const bool is_set = old != NULL && (*old != '\0' || strcmp(record->value_if_set, "\4") == 0);
    put(record->name, expand(is_set ? record->value_if_set : record->value, old));
  }
  if (record->kind == 's') run_scripts();
  if (record->kind == 'd' && old == NULL) put(record->name, expand(record->value, NULL));
}

/// A packed parent has given this process variables of its own choosing, and they stay as they are.
/// Only the defaults are added, which stand for paths that a system library has compiled in.
static void apply_only_defaults(const char* records) {
  const char* names = "";
  for (Record record; next_record(&records, &record);) {
    if (record.kind != 'd' || get_variable(record.name) != NULL) continue;
    set_variable(record.name, expand(record.value, NULL));
    names = join(names, " ", record.name);
  }
  if (is_python_starting()) set_variable("_ENVPACK_HIDDEN", names);  // For hook.py.
}

static void redirect_caches(const char* records) {
  const char* directory = get_variable("XDG_CACHE_HOME") == NULL ? private_cache() : NULL;
  for (Record record; directory != NULL && next_record(&records, &record);) {
    if (record.kind == 'c' && get_variable(record.name) == NULL)
      set_variable(record.name, expand(record.value, directory));
  }
}

/// site.py runs the .pth files of the user's packages before ours, and of all the ways to stop it
/// only this variable also works under `python -E`. hook.py puts it back.
static void hide_user_site(void) {
  if (!is_python_starting() || get_variable("_ENVPACK_USER_BASE") != NULL) return;
  const char* base = get_variable("PYTHONUSERBASE");
  set_variable("_ENVPACK_USER_BASE", base != NULL ? base : "");
  set_variable("PYTHONUSERBASE", "/dev/null");
}

bool activate(const char* records, bool has_packed_parent) {
  const char* active = get_variable("_ENVPACK_ACTIVE");
  if (active == NULL && has_packed_parent) {
    apply_only_defaults(records);
  } else {
    if (!are_equal(active, root)) {
      undo_other_environment();
      set_variable("_ENVPACK_ACTIVE", root);
      const char* at = records;
      for (Record record; next_record(&at, &record);) apply(&record);
    }
    redirect_caches(records);
  }
  hide_user_site();
  return has_changed_an_early_variable;
}
