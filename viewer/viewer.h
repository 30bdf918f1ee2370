// The viewer's state. Nothing here knows of SDL: window.c turns its
// events into calls to input.h, and frame.c draws the state on any canvas.
#ifndef HT_VIEWER_VIEWER_H
#define HT_VIEWER_VIEWER_H

#include "diagnose/counters.h"
#include "faults/faults.h"
#include "format/read/selection.h"
#include "format/read/source_dirs.h"
#include "jobs.h"
#include "panels/program.h"
#include "range.h"
#include "timeline/draw/summary.h"

typedef enum ht_tab {
    HT_TAB_PROGRAM,
    HT_TAB_LAUNCH,
    HT_TAB_SM,
    HT_TAB_STEP,
    HT_TAB_DIFF,
    HT_TAB_STATISTICS, // its timeline is empty
    HT_TAB_COUNT,
} ht_tab;

// Each tab has the pane of its own number. The diff has one more.
enum {
    HT_PANE_BASELINE = HT_TAB_COUNT,
    HT_PANE_COUNT
};

// A timeline on screen.
typedef struct ht_pane {
    ht_timeline *timeline;       // NULL until it is first shown
    const ht_analysis *analysis; // NULL for the program
    bool *folded;
    ht_bars overview; // for the minimap
    ht_chart chart;   // as last drawn; `rows` is NULL if it was not in the last frame
    ht_box axis, minimap;
    bool reveals_selection; // the next frame scrolls to it
} ht_pane;

// A bar, or a mark.
typedef struct ht_pick {
    ht_pane *pane; // NULL for none
    uint32_t row;
    const ht_bar *bar;
} ht_pick;

typedef enum ht_action {
    HT_ACTION_KEY,              // does what that key does
    HT_ACTION_FINDING,          // by index
    HT_ACTION_BASELINE_FINDING, // the same
    HT_ACTION_FAULT,            // the same
    HT_ACTION_LAUNCH,           // by index in the trace
    HT_ACTION_BASELINE,         // the same
    HT_ACTION_SASS,             // opens or closes a line, known as in `open_sass`
    HT_ACTION_SORT,             // by column
} ht_action;

typedef struct ht_button {
    ht_box box;
    ht_action action;
    uint32_t argument;
} ht_button;

typedef enum ht_drag {
    HT_DRAG_NONE,
    HT_DRAG_PRESSED, // a click, unless the pointer moves
    HT_DRAG_PAN,
    HT_DRAG_MARK,
    HT_DRAG_MINIMAP,
} ht_drag;

// A part of the window that the wheel scrolls.
typedef struct ht_scroller {
    ht_box box;
    double offset, content_height;
} ht_scroller;

// An open trace, and everything that goes when another is opened.
typedef struct ht_open_trace {
    ht_trace *trace;
    const char *path;             // of its first file
    const char **names, **briefs; // of the launches' kernels
    ht_summary *summary;
    ht_program_panel panel;
    bool panel_is_diagnosed;
    ht_box kernel_rows;    // where its table was last drawn,
    double first_kernel_y; // and its first row
    ht_launch_result *verdicts;
    ht_verdict_job verdict_job;
    ht_analysis *analysis, *baseline; // either may be NULL
    ht_counters counters;             // of `analysis`
    ht_faults faults;                 // the same
    ht_map_job map_job;
    uint64_t origin_ns;        // of the program's timeline
    uint32_t sm;               // in the SM tab, or HT_NONE for the most telling one
    uint32_t finding;          // the one last followed, or HT_NONE
    uint32_t baseline_finding; // the same
    uint32_t open_sass;        // the annotated line that shows its SASS: its first offset plus one
    uint32_t diff_sms[2];      // the baseline's and this launch's, or HT_NONE for a typical one

    ht_pane panes[HT_PANE_COUNT];
    ht_range ranges[HT_TAB_COUNT];
    ht_pick selection;
    ht_interval marked; // empty for none
    ht_arena arena;
} ht_open_trace;

typedef struct ht_viewer {
    ht_open_trace *document; // NULL until a trace is open
    ht_selection selection;  // for the next trace that is opened
    ht_source_dirs source_dirs;
    ht_tab tab;
    ht_theme theme;
    bool in_ns, shows_help, quits;
    double width, height, scale;

    uint32_t sort_column;
    bool sort_descending;
    ht_scroller table, panel;   // the first is of the Program and the Statistics tab
    ht_scroller *open_scroller; // the one being drawn

    bool searching; // keys go to the query
    char query[128];
    char status[1100];
    bool status_is_error;

    ht_xy pointer; // far outside when it is not in the window
    ht_drag drag;
    ht_xy drag_start;
    ht_pane *drag_pane;

    ht_button *buttons; // of the last frame
    size_t button_count;
    ht_arena frame;

    ht_wake *wake;
    void (*show_status)(void *window); // draws a frame before slow work; may be NULL
    void *window;
} ht_viewer;

#define HT_NOWHERE ((ht_xy){-1e6, -1e6})

ht_viewer ht_viewer_new(double width, double height);

void ht_viewer_say(ht_viewer *viewer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Puts the message in the status line, and returns false.
bool ht_viewer_fail(ht_viewer *viewer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

const ht_traced_launch *ht_viewer_launch(const ht_viewer *viewer, uint32_t id); // or NULL

ht_voice ht_viewer_voice(ht_viewer *viewer); // what it says lasts until the next frame
ht_range *ht_viewer_range(ht_viewer *viewer);
ht_pane *ht_viewer_pane(ht_viewer *viewer); // the selection's, or else the tab's
// Says what is shown, such as "gemm · launch 3 · SM 12 · 1,200 to 5,400 cycles".
void ht_viewer_title(ht_viewer *viewer, char *title, size_t size);

#endif
