// The HTML report: one file that needs no network. Neither function checks `out` for errors.
#ifndef HT_RENDER_HTML_HTML_H
#define HT_RENDER_HTML_HTML_H

#include <stdio.h>

#include "summary/matching.h"

// A trace and the files that it came from, which the page names in the commands that it offers.
typedef struct ht_page_source {
    ht_trace *trace;
    const char *const *paths;
    size_t path_count;
} ht_page_source;

// Lists every launch and analyses as many as keep the page small and quick to make. With `only`,
// all the room goes to that launch. One that cannot be analysed is listed with the reason.
bool ht_html_write(FILE *out, ht_page_source source, const ht_traced_launch *only, ht_error *error);

// The sources are before and after.
void ht_html_write_diff(FILE *out, const ht_page_source sources[2],
                        const ht_comparison *comparison);

#endif
