// Where a recording goes: the trace's name, and the directory that its parts are written to.
#ifndef HT_CLI_OUTPUT_H
#define HT_CLI_OUTPUT_H

#include "base/arena.h"
#include "base/error.h"

#include <sys/stat.h>
#include <sys/types.h>

typedef struct ht_output {
    const char *pattern;
    bool by_default;      // the user did not choose the name
    const char *parts;    // absolute
    const char *fallback; // the directory to use because the chosen one cannot be written, or NULL
    struct stat before;   // the file that the trace will replace; zero for none
} ht_output;

const char *ht_temporary_directory(void);

// Replaces %p, %h, %q{VAR} and %%.
const char *ht_output_expand(const char *pattern, pid_t pid, ht_arena *arena, ht_error *error);

// Makes the parts' directory, before the program runs. `pattern` may be NULL; `program` is a path.
// Says so if it has to go elsewhere, and fails, with a message, only if nowhere can be written.
bool ht_output_prepare(ht_output *output, const char *pattern, const char *program,
                       ht_arena *arena);

// Joins the parts into the trace and returns its path, or says why not and returns NULL.
// `is_empty` says that they hold no traced launch.
const char *ht_output_join(const ht_output *output, pid_t pid, const char *const *parts,
                           size_t count, bool is_empty, ht_arena *arena);

// The name of a trace's page: NAME.html, unless the user has a file of that name.
const char *ht_output_page(const char *trace, ht_arena *arena);

#endif
