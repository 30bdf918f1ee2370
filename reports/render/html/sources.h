// A kernel's sites and source lines, as the page's JSON.
#ifndef HT_RENDER_HTML_SOURCES_H
#define HT_RENDER_HTML_SOURCES_H

#include "base/json.h"
#include "panels/annotation.h"

void ht_put_sources(ht_json *json, const ht_kernel *kernel);

// "annotation", which is null if the finding has no lines to show.
void ht_put_annotation(ht_json *json, ht_annotation annotation);

#endif
