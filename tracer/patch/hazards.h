// Checks a patched kernel against its original. The check reads nvdisasm's listing of the patched
// code, not the patcher's own account of it, so it catches a wrong encoding too.
#ifndef HT_PATCH_HAZARDS_H
#define HT_PATCH_HAZARDS_H

#include "patch/emit/weave.h"

// `patched` is the woven code disassembled; this connects it. Returns the first hazard, or NULL.
const char *ht_hazards_check(const ht_program *original, const ht_indirect_flow *indirect,
                             ht_program *patched, const ht_woven *woven, ht_arena *arena);

#endif
