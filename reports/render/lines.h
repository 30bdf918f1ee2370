// A finding's source lines, in the text and the JSON.
#ifndef HT_RENDER_LINES_H
#define HT_RENDER_LINES_H

#include "base/json.h"
#include "diagnose/analysis.h"
#include "render/text_style.h"

// The three largest, under their finding.
void ht_lines_write_text(ht_page *page, const ht_lines *lines);
// A finding's "lines" and "attributed_pct".
void ht_lines_write_json(ht_json *json, const ht_lines *lines);

#endif
