// Why a recording holds no traced launch, in one message.
#ifndef HT_CLI_EXPLAIN_H
#define HT_CLI_EXPLAIN_H

#include "cli/record_options.h"
#include "format/read/reader.h"

// The first problem that a process noted, or NULL.
const char *ht_explain_noted(const ht_trace *trace);

// Works it out from what the trace does hold, and failing that from the machine. `no_cupti` is why
// CUPTI was not found, or NULL.
const char *ht_explain_emptiness(ht_trace *trace, const ht_record_options *options,
                                 const char *no_cupti, ht_arena *arena);

#endif
