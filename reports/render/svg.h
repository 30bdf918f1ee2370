// One launch as a figure: verdict, time accounting, occupancy map, one SM and a close-up.
#ifndef HT_RENDER_SVG_H
#define HT_RENDER_SVG_H

#include <stdio.h>

#include "diagnose/analysis.h"

bool ht_svg_write(FILE *out, const ht_analysis *analysis, ht_error *error);

#endif
