// The source lines inside a finding, and what limits them. docs/lines.md has the method.
#ifndef HT_LINES_LINES_H
#define HT_LINES_LINES_H

#include "lines/shares.h"

typedef struct ht_line_sass {
    uint32_t offset;
    const char *text;
} ht_line_sass;

typedef struct ht_line {
    ht_frame frame;
    const char *source;      // "gemm.cu:88"
    const char *text;        // without its indentation; NULL if the file was not found
    double share_pct;        // of the finding, with all that is inlined at it
    struct ht_line *inlined; // the lines of the functions that it calls, the largest first
    ht_line_sass *sass;      // of an outermost line: those that ran in the finding, ascending
    uint32_t inlined_count, sass_count;
    ht_because because;
    bool measured; // by stamps, and not estimated from its instructions
} ht_line;

typedef struct ht_lines {
    bool known;     // the cause is one of code, and the trace holds that code's lines
    ht_line *items; // the largest first
    uint32_t count;
    double attributed_pct; // of the finding: to these lines, and to those too small to list
    ht_because because;    // of the whole; it needs no lines
} ht_lines;

ht_lines ht_lines_find(const ht_kernel *kernel, const ht_exposure *exposure, ht_cause cause,
                       ht_evidence evidence, ht_arena *arena);

#endif
