// A launch's limits and roofline, as the page's JSON.
#ifndef HT_RENDER_HTML_ROOFLINE_H
#define HT_RENDER_HTML_ROOFLINE_H

#include "base/json.h"
#include "panels/roofline.h"

void ht_put_roofline(ht_json *json, ht_roofline_plot plot);

#endif
