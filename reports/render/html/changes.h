// Comparisons of two launches, as the page's JSON.
#ifndef HT_RENDER_HTML_CHANGES_H
#define HT_RENDER_HTML_CHANGES_H

#include "render/html/document.h"
#include "summary/comparison.h"

// One of page/types.js's Pairs. The keys are those of its launches.
void ht_put_pair(ht_json *json, const ht_compared_kernel *pair, const char *before_key,
                 const char *after_key);

// Lets any two of a page's analysed launches be compared: for each, the block of its Pairs.
void ht_put_all_pairs(ht_json *json, ht_document *document, const ht_compared_side *sides,
                      size_t count);

#endif
