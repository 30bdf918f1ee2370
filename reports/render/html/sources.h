// A kernel's sites and source lines, as the page's JSON.
#ifndef HT_RENDER_HTML_SOURCES_H
#define HT_RENDER_HTML_SOURCES_H

#include "base/json.h"
#include "format/kernel.h"

void ht_put_sources(ht_json *json, const ht_kernel *kernel);

#endif
