// libenvpack.so: the first library that a packed program loads. It opens the anchor, activates the
// environment, and keeps the anchor from being closed or handed on. docs/relocation.md says how.
//
// It runs inside other people's programs, on any glibc. So it calls only old functions, asks for
// no symbol version, and never ends the program.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/// Marks a function that takes the place of the C library's.
#define REPLACES_LIBC __attribute__((visibility("default")))

// start.c

/// The environment's directory, with links resolved.
extern char root[PATH_MAX];
/// Writes "envpack: cannot VERB ROOT: CAUSE" to standard error.
void complain(const char* verb, const char* cause);

// anchor.c

/// Its descriptor. 0 if there is none.
extern int anchor;
extern char anchor_path[32];
/// Returns whether a parent process had already opened it.
bool open_anchor(int number);
/// Undoes a closing that the replacements for close() did not see. Safe after vfork. Returns
/// false if there is no anchor, or the program has put a descriptor of its own there.
bool restore_anchor(void);
int close_for_real(int descriptor);

// launch.c

/// Finds the C library's own exec functions now, since that is not safe after vfork.
void prepare_launching(void);
/// For those that a shell script has made from a file of the environment.
void replace_anchors_in_variables(void);

// variables.c. These use `environ` directly, since bash has a getenv and a setenv of its own.

const char* get_variable(const char* name);
/// It keeps its place in the list. A null value unsets it.
void set_variable(const char* name, const char* value);
/// The three in a row, in memory that is never freed. Empty if there is no memory.
const char* join(const char* first, const char* second, const char* third);

// activation.c

/// Applies the records of .envpack/activation. `has_packed_parent` is open_anchor()'s answer.
/// Returns whether it changed a variable that was read before this library could run.
bool activate(const char* records, bool has_packed_parent);

// cache.c

/// A private directory for caches. Null if HOME can take them, or if there is none to be had.
const char* private_cache(void);
