#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime.h"

const char* join(const char* first, const char* second, const char* third) {
  char* text = malloc(strlen(first) + strlen(second) + strlen(third) + 1);
  if (text == NULL) return "";
  stpcpy(stpcpy(stpcpy(text, first), second), third);
  return text;
}

static bool defines(const char* entry, const char* name) {
  const size_t length = strlen(name);
  return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

const char* get_variable(const char* name) {
  for (char** entry = environ; entry != NULL && *entry != NULL; ++entry) {
    if (defines(*entry, name)) return *entry + strlen(name) + 1;
  }
  return NULL;
}

/// Makes `environ` a list of ours, with room for one more. The list that the kernel made is left as
/// it is, since some programs find other data behind its end. None is freed: a thread may be
/// reading it.
static bool make_room(size_t count) {
  static char** own_list;
  static size_t capacity;
  if (environ == own_list && count + 2 <= capacity) return true;
  char** list = calloc(count + 64, sizeof(char*));
  if (list == NULL) return false;
  if (count > 0) memcpy(list, environ, count * sizeof(char*));
  capacity = count + 64;
  environ = own_list = list;
  return true;
}

void set_variable(const char* name, const char* value) {
  size_t count = 0;
  while (environ != NULL && environ[count] != NULL) ++count;
  if (!make_room(count)) return;
  char* entry = value != NULL ? (char*)join(name, "=", value) : NULL;
  char** end = environ;
  for (size_t at = 0; at < count; ++at) {
    if (!defines(environ[at], name)) {
      *end++ = environ[at];
    } else if (entry != NULL) {
      *end++ = entry;
      entry = NULL;
    }
  }
  end[entry != NULL ? 1 : 0] = NULL;
  if (entry != NULL) *end = entry;
}
