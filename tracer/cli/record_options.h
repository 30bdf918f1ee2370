// The command line of `hopper-trace record`.
#ifndef HT_CLI_RECORD_OPTIONS_H
#define HT_CLI_RECORD_OPTIONS_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct ht_record_options {
    char **command;     // ends with NULL
    const char *output; // before its % codes are expanded, or NULL
    bool no_report;
    // In the forms that base/settings.h gives, or NULL for the default.
    const char *kernel, *launch_skip, *launch_count, *launch_every, *nvtx, *from_start;
    const char *sms, *buffer, *detail, *jitter, *metrics, *hang_timeout, *kill_on_hang, *no_origins,
        *timeline;
} ht_record_options;

// Exits after --help or a usage error.
ht_record_options ht_record_options_parse(int argc, char **argv, ht_arena *arena);
void ht_record_options_help(FILE *out);

#endif
