// The HTML report: one file that needs no network. Neither function checks `out` for errors.
#ifndef HT_RENDER_HTML_HTML_H
#define HT_RENDER_HTML_HTML_H

#include <stdio.h>

#include "diagnose/comparison.h"

// Lists every launch and analyses as many as keep the page small and quick to make. With `only`,
// all the room goes to that launch. One that cannot be analysed is listed with the reason.
bool ht_html_write(FILE *out, ht_trace *trace, const ht_traced_launch *only, ht_error *error);

void ht_html_write_diff(FILE *out, ht_trace *before, ht_trace *after,
                        const ht_comparison *comparison);

#endif
