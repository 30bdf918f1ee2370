// Narrows an open trace to some kernels, or to what was launched in an NVTX range, for every
// output.
#ifndef HT_FORMAT_READ_SELECTION_H
#define HT_FORMAT_READ_SELECTION_H

#include "format/read/reader.h"

// Either may be NULL.
typedef struct ht_selection {
    const char *kernel; // a POSIX extended expression, for the mangled or the demangled name
    const char *nvtx;   // NAME, or DOMAIN@NAME
} ht_selection;

// Whether the expression is one.
bool ht_selection_check(ht_selection selection, ht_error *error);

// The other launches leave trace->launches; ids stay as they were. With a range, what was launched
// outside it leaves the timeline too. Other kernels stay there, since shares are of all the work.
// Call it once, before any warps are held. It fails if nothing is left.
bool ht_trace_select(ht_trace *trace, ht_selection selection, ht_error *error);
ht_selection ht_trace_selection(const ht_trace *trace);
bool ht_trace_selects_kernel(const ht_trace *trace, const char *symbol);

#endif
