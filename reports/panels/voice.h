// This folder writes every figure and sentence that stands beside a timeline. The page, the window
// and the SVG only place them, so they cannot disagree.
#ifndef HT_PANELS_VOICE_H
#define HT_PANELS_VOICE_H

#include "timeline/units.h"

typedef struct ht_voice {
    ht_arena *arena; // holds what is said
    bool in_ns;      // lengths are times, and not cycles
} ht_voice;

#define HT_WORDS(voice, ...) ((const char *)ht_must(ht_arena_printf((voice).arena, __VA_ARGS__)))

const char *ht_voice_figure(ht_voice voice, ht_figure figure);
const char *ht_voice_length(ht_voice voice, double cycles, double cycles_per_ns); // "1,024 cycles"
const char *ht_voice_number(ht_voice voice, double cycles, double cycles_per_ns); // "1,024"
const char *ht_voice_change(ht_voice voice, double percent);                      // "+1.5%"
// A phrase of the text report, with the signs that a terminal may lack: µs, × and –.
const char *ht_voice_typeset(ht_voice voice, const char *text);
const char *ht_voice_capitalized(ht_voice voice, const char *text);

typedef struct ht_portion {
    ht_paint paint;
    double amount;
    const char *text;   // "40.7%"
    const char *length; // the same as a length, or NULL
} ht_portion;

// The parts of a whole, which are drawn as one bar.
typedef struct ht_shares {
    const char *label;
    ht_portion *items;
    size_t count;
} ht_shares;

// As percentages, less those that would read 0.0%.
ht_shares ht_shares_of(ht_voice voice, const char *label, const double amounts[HT_PAINT_COUNT]);

#endif
