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

// The list that the kernel made is left as it is: some programs find other data behind its end.
void set_variable(const char* name, const char* value) {
  static char** own_list;
  size_t count = 0;
  while (environ != NULL && environ[count] != NULL) ++count;
  char** list = malloc((count + 2) * sizeof(char*));
  if (list == NULL) return;
  char** end = list;
  char* entry = value != NULL ? (char*)join(name, "=", value) : NULL;
  for (size_t at = 0; at < count; ++at) {
    if (!defines(environ[at], name)) {
      *end++ = environ[at];
    } else if (entry != NULL) {
      *end++ = entry;
      entry = NULL;
    }
  }
  if (entry != NULL) *end++ = entry;
  *end = NULL;
  environ = list;
  free(own_list);
  own_list = list;
}
