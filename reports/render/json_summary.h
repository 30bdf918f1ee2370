// The whole program in the JSON report.
#ifndef HT_RENDER_JSON_SUMMARY_H
#define HT_RENDER_JSON_SUMMARY_H

#include "base/json.h"
#include "summary/summary.h"

void ht_json_summary(ht_json *json, const ht_summary *summary);
void ht_json_origin(ht_json *json, const ht_told_origin *origin);

#endif
