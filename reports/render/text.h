// The text report. Unless asked for everything, it fits one screen however many kernels ran.
#ifndef HT_RENDER_TEXT_H
#define HT_RENDER_TEXT_H

#include <stdio.h>

#include "format/read/reader.h"

typedef struct ht_text_options {
    const ht_traced_launch *only; // or NULL
    bool brief;                   // the diagnosis without the figures behind it
    bool all;                     // every kernel and every note
} ht_text_options;

// The caller checks `out` for errors.
bool ht_text_report_write(FILE *out, ht_trace *trace, const ht_text_options *options,
                          ht_error *error);

#endif
