// The command lines of `report`, `diff` and `export`.
#ifndef HT_REPORT_OPTIONS_H
#define HT_REPORT_OPTIONS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "format/read/selection.h"
#include "format/read/source_dirs.h"

typedef enum ht_report_command {
    HT_COMMAND_REPORT,
    HT_COMMAND_DIFF,
    HT_COMMAND_EXPORT,
} ht_report_command;

typedef struct ht_report_options {
    ht_report_command command;
    const char *name; // of the command
    const char *const *traces;
    size_t trace_count;
    const char *format;
    const char *output; // or NULL for standard output
    const char *sms;
    ht_selection selections[2]; // the second is for diff's AFTER
    ht_source_dirs source_dirs;
    uint32_t launch;      // or 0
    double fail_over_pct; // or NAN
    bool brief, all, warps, help;
} ht_report_options;

// A failure is bad usage. It reorders `argv`.
bool ht_report_options_parse(ht_report_options *options, int argc, char **argv, ht_error *error);
const char *ht_report_usage(ht_report_command command);

#endif
