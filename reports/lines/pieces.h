// Cuts a launch's stretches into pieces, where another launch of its shape had marks in them.
#ifndef HT_LINES_PIECES_H
#define HT_LINES_PIECES_H

#include "lines/exposure.h"

// On true, the exposure is by the sites of `marked`, which this fills in. On false, the launch has
// no marked one that can be used, and nothing has changed.
bool ht_exposure_cut(ht_exposure *exposure, ht_trace *trace, const ht_traced_launch *launch,
                     ht_kernel *marked);

#endif
