// The Statistics view: each role's time, the rings, and distributions over the whole launch.
#ifndef HT_PANELS_STATISTICS_H
#define HT_PANELS_STATISTICS_H

#include "diagnose/analysis.h"
#include "panels/voice.h"

typedef struct ht_distribution {
    const char *group, *title;
    ht_paint paint;
    const ht_histogram *cycles;
    const char *median; // "median 3,778"
    const char *spread; // "2,112 samples; 80% from 3,704 to 3,840"
} ht_distribution;

typedef struct ht_statistics {
    ht_shares *roles, *rings;
    size_t role_count, ring_count;
    const char *roles_note, *rings_note; // or NULL
    ht_distribution *distributions;      // none is empty; those of a group are together
    size_t distribution_count;
} ht_statistics;

ht_statistics ht_statistics_of(ht_voice voice, const ht_analysis *analysis);

#endif
