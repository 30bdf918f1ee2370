// What is said of the whole program.
#ifndef HT_PANELS_PROGRAM_H
#define HT_PANELS_PROGRAM_H

#include "panels/voice.h"
#include "summary/summary.h"

// A row of the summary. What is not known is "".
typedef struct ht_kernel_line {
    const char *name, *brief, *share, *calls, *time, *shape, *from, *verdict, *best, *worth;
    const char *story; // its verdict, worth and origin, in sentences
    double share_pct;
    ht_paint paint; // or HT_PAINT_COUNT
    bool alarm, has_verdict;
    const ht_traced_launch *launch; // a typical one, or NULL
} ht_kernel_line;

typedef struct ht_program_panel {
    const char *headline;
    const char *advice; // on what matters most; or NULL
    ht_kernel_line *lines;
    size_t line_count;
    const char *remainder;         // of the rows that have no line, or NULL
    const char *worth_title;       // "Step if fixed"
    const ht_kernel_line *told[2]; // those whose stories matter most; either may be NULL
    ht_summary_note *notes;
    size_t note_count;
} ht_program_panel;

// Until it is `diagnosed`, only what ht_summary_measure gave is read.
ht_program_panel ht_program_panel_of(ht_voice voice, const ht_summary *summary, bool diagnosed);

#endif
