// The one layout that the window, the SVG, the page and the exports share: rows of bars on a time
// axis, and links between bars. timeline/views.h builds them.
#ifndef HT_TIMELINE_TIMELINE_H
#define HT_TIMELINE_TIMELINE_H

#include "timeline/bars.h"
#include "timeline/levels.h"

// The comments say what a bar's `item` is in such a row.
typedef enum ht_row_kind {
    HT_ROW_HEADING,   // a process, a ring; no bars
    HT_ROW_STREAM,    // the traced launch's id
    HT_ROW_RANGES,    // one depth of NVTX ranges or named regions
    HT_ROW_SM,        // a line of the occupancy map: thin, so a pixel blends its paints
    HT_ROW_TENSOR,    // the chain
    HT_ROW_BYTES,     // has levels; a bar is a stretch in which they are not known
    HT_ROW_CTAS,      // the index in ht_analysis.ctas
    HT_ROW_WARPGROUP, // the chain
    HT_ROW_WARP,      // the chain
    HT_ROW_STAGE,     // the chain
} ht_row_kind;

// For files: "warpgroup".
const char *ht_row_kind_name(ht_row_kind kind);
// What the time between its bars is: "not running".
const char *ht_row_gap_label(ht_row_kind kind);

enum {
    HT_ROW_INFERRED = 1 << 0,     // a model placed all of it: the row has a dashed frame
    HT_ROW_FOLDED = 1 << 1,       // its children start hidden
    HT_ROW_STARTS_GROUP = 1 << 2, // a little space goes above it
    HT_ROW_PEER = 1 << 3,         // of a cluster peer on another SM
    HT_ROW_STARTS_PAIR = 1 << 4,  // in the map, the first SM of a TPC
};

typedef struct ht_row {
    ht_row_kind kind;
    uint32_t flags;
    const char *label; // "Consumer 0"
    const char *note;  // "warps 4-7", or ""
    uint32_t parent;   // an earlier row, or HT_NONE
    uint32_t depth;
    uint32_t sm;     // or HT_NONE
    uint32_t height; // in pixels at 100%
    ht_bars bars;
    ht_bars marks; // instants: a warp's loads and arrivals; in a stream, its traced launches
    ht_levels levels;
} ht_row;

typedef struct ht_anchor {
    uint32_t row;
    uint32_t bar; // the one that holds `time`, or HT_NONE
    int64_t time;
} ht_anchor;

// An arrow. Those of one chain make up one step: load -> wait -> WGMMA -> release -> next load.
typedef struct ht_link {
    uint32_t chain;
    ht_anchor from, to;
} ht_link;

// In the typical step, a bar's true length and its spread: the bar itself is scaled and cut to fit.
typedef struct ht_whisker {
    uint32_t row, bar;
    double p10, p50, p90;
    bool drawn; // the bars of one round show theirs
} ht_whisker;

typedef struct ht_timeline {
    const char *title;
    const char *caption; // what is shown or left out, in a sentence; or ""
    int64_t begin, end;  // ticks: cycles from the launch's start, or ns in the program's view
    int64_t opening_begin, opening_end; // what to show first, if they differ
    double ns_per_tick;
    bool ticks_are_cycles;
    ht_row *rows; // top to bottom, children after their parent
    uint32_t row_count;
    const char **labels;
    const char **briefs; // for each label, what to show when it does not fit; or NULL
    uint32_t label_count;
    ht_link *links; // ascending by chain
    size_t link_count;
    ht_whisker *whiskers;
    uint32_t whisker_count;
    ht_arena arena; // owns all of the above
} ht_timeline;

void ht_timeline_free(ht_timeline *timeline);

// How far a bar can be trusted.
typedef enum ht_timing_kind {
    HT_TIMING_MEASURED,
    HT_TIMING_NAMED,
    HT_TIMING_EDGE_DERIVED,
    HT_TIMING_UPPER_BOUND,
    HT_TIMING_RELEASE,
    HT_TIMING_MODELLED,
    HT_TIMING_UNFINISHED,
    HT_TIMING_MEDIAN,
    HT_TIMING_MERGED,
    HT_TIMING_MISSING,
    HT_TIMING_COUNT,
} ht_timing_kind;

extern const char *const ht_timing_words[HT_TIMING_COUNT];
ht_timing_kind ht_bar_timing(const ht_timeline *timeline, const ht_row *row, const ht_bar *bar);

// The links of one chain.
const ht_link *ht_timeline_chain(const ht_timeline *timeline, uint32_t chain, size_t *count);

#endif
