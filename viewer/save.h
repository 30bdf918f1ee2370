// The view as a picture file.
#ifndef HT_VIEWER_SAVE_H
#define HT_VIEWER_SAVE_H

#include "viewer.h"

// A path that ends in ".svg" gets SVG, and any other PNG. The status line tells the outcome.
bool ht_save_picture(ht_viewer *viewer, const char *path);
// Under the first free name such as "gemm-sm-1.svg", beside "gemm.htrace" or, if that directory
// is read-only, in the current one. A PNG is as tall as its rows need.
bool ht_save_beside_trace(ht_viewer *viewer, const char *extension);

#endif
