// The colours of every picture. Work is cool, waits are pale, and only bubbles are hot.
// What was measured is solid, what was inferred is dashed, and what is missing is hatched.
#ifndef HT_TIMELINE_PALETTE_H
#define HT_TIMELINE_PALETTE_H

#include "diagnose/causes.h"
#include "format/kernel.h"
#include "model/terms.h"

typedef uint32_t ht_color; // 0xRRGGBB

typedef enum ht_theme {
    HT_THEME_LIGHT,
    HT_THEME_DARK,
    HT_THEME_COUNT,
} ht_theme;

// What a bar shows. Where a pixel holds several paints they stack from the bottom in this order.
typedef enum ht_paint {
    HT_PAINT_BUSY, // the tensor cores
    // Warps.
    HT_PAINT_WGMMA_ISSUE,
    HT_PAINT_WGMMA_WAIT,
    HT_PAINT_RUNNING,
    HT_PAINT_COMPUTE,
    HT_PAINT_SETUP,
    HT_PAINT_EPILOGUE,
    HT_PAINT_FULL_WAIT,
    HT_PAINT_EMPTY_WAIT,
    HT_PAINT_BARRIER,
    HT_PAINT_STORE_WAIT,
    HT_PAINT_SPIN_WAIT,
    HT_PAINT_GRID_WAIT,
    // A warp's instants.
    HT_PAINT_LOAD,
    HT_PAINT_STORE,
    HT_PAINT_ARRIVE,
    // Ring stages.
    HT_PAINT_RELEASE, // an instant, where no arrival shows it
    HT_PAINT_IN_USE,
    HT_PAINT_FULL,
    HT_PAINT_LOADING,
    HT_PAINT_LOADING_BOUND, // the data arrived at some point in here
    HT_PAINT_EMPTY,
    // The program, CTAs and named regions.
    HT_PAINT_TRACED_KERNEL,
    HT_PAINT_KERNEL,
    HT_PAINT_COPY,
    HT_PAINT_GRAPH,
    HT_PAINT_RANGE,
    HT_PAINT_CTA,
    // Bubbles, in the order of ht_cause.
    HT_PAINT_FIRST_CAUSE,
    HT_PAINT_LAST_CAUSE = HT_PAINT_FIRST_CAUSE + HT_CAUSE_COUNT - 1,
    HT_PAINT_STUCK,   // a wait that never ended
    HT_PAINT_MISSING, // records were lost or not taken
    HT_PAINT_COUNT,
} ht_paint;

typedef enum ht_certainty {
    HT_MEASURED, // solid
    HT_INFERRED, // dashed outline
    HT_MISSING,  // diagonal hatch in the theme's HT_INK_MUTED, over the colour
} ht_certainty;

const char *ht_certainty_name(ht_certainty certainty); // "measured"

typedef struct ht_paint_style {
    const char *key;   // unique, and fit for a CSS class; a cause's is its name in JSON
    const char *label; // for legends
    ht_color color[HT_THEME_COUNT];
    ht_certainty certainty;
} ht_paint_style;

extern const ht_paint_style ht_paint_styles[HT_PAINT_COUNT];

// Everything that is not data.
typedef enum ht_ink {
    HT_INK_BACKGROUND,
    HT_INK_PANEL,
    HT_INK_RULE,
    HT_INK_MUTED,
    HT_INK_TEXT,
    HT_INK_ACCENT,
    HT_INK_ACCENT_WASH, // behind a selected item
    HT_INK_ALARM,
    HT_INK_COUNT,
} ht_ink;

extern const ht_paint_style ht_ink_styles[HT_INK_COUNT];

ht_paint ht_paint_of_use(unsigned use); // takes a cause too
ht_paint ht_paint_of_state(ht_state state);
ht_paint ht_paint_of_instant(ht_site_kind kind); // HT_PAINT_COUNT if it gets no mark
bool ht_paint_is_instant(ht_paint paint);
bool ht_paint_is_named(ht_paint paint); // of things that have names: kernels, ranges, CTAs
bool ht_paint_is_cause(ht_paint paint);
// `amount` of the way from one colour to the other.
ht_color ht_color_mix(ht_color from, ht_color to, double amount);
// Near-black or white, whichever reads better on the fill.
ht_color ht_color_for_text_on(ht_color fill);

#endif
