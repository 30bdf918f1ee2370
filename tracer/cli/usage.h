// What the subcommands' option parsers share.
#ifndef HT_CLI_USAGE_H
#define HT_CLI_USAGE_H

#include "base/arena.h"

#include <getopt.h>
#include <regex.h>
#include <stdbool.h>

enum {
    HT_EXIT_FAILED = 1,
    HT_EXIT_USAGE = 2,
};

// Says what is wrong and where the help is, and exits with HT_EXIT_USAGE.
_Noreturn void ht_usage_error(const char *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// getopt_long, but a bad option is a usage error. `letters` starts with ":" or "+:".
int ht_next_option(int argc, char **argv, const char *letters, const struct option *options);

// Compiles the argument of --kernel, or ends in a usage error.
void ht_kernel_pattern(const char *command, const char *text, regex_t *pattern);
// By the symbol or its demangled name. With no pattern, every kernel does.
bool ht_kernel_matches(const regex_t *pattern, const char *symbol, ht_arena *scratch);

// Flushes standard output. Returns `status`, or HT_EXIT_FAILED with a message if that fails.
int ht_finish_output(int status);

#endif
