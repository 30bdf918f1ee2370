// Hangs, barrier mistakes, races and warnings, as text and as JSON.
#ifndef HT_RENDER_FAULTS_H
#define HT_RENDER_FAULTS_H

#include "base/json.h"
#include "faults/faults.h"
#include "render/text_style.h"

// A launch that failed for no known cause; each fault, or else what was checked; then warnings of
// races. Returns whether it wrote anything.
bool ht_faults_write_text(ht_page *page, const ht_faults *faults, bool all);
// The members "faults", "warnings" and "barriers_checked".
void ht_faults_write_json(ht_json *json, const ht_faults *faults);

#endif
