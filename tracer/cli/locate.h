// Finds the programs and libraries that recording needs. Paths come back absolute, in `arena`.
#ifndef HT_CLI_LOCATE_H
#define HT_CLI_LOCATE_H

#include "base/arena.h"
#include "base/error.h"

#define HT_PATCHER "hopper-trace-patch"

// A path relative to this executable's directory, whether or not it exists.
char *ht_locate_own(const char *relative, ht_arena *arena);
// The injected library: in lib, or where the wheel has it. If it is missing, its place in lib.
const char *ht_locate_tracer(ht_arena *arena);

// The executable that execvp would run. On failure, NULL, and errno says why.
const char *ht_locate_program(const char *name, ht_arena *arena);

// `program` is the one to be traced, or NULL; if it is a Python, its packages are searched too.
const char *ht_locate_nvdisasm(const char *program, ht_arena *arena, ht_error *error);
const char *ht_locate_cupti(const char *program, ht_arena *arena, ht_error *error);

#endif
