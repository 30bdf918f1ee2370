// A kernel's warnings, as `inspect` and the reports show them.
#ifndef HT_FORMAT_WARNINGS_H
#define HT_FORMAT_WARNINGS_H

#include "base/json.h"
#include "format/kernel.h"

// The name in JSON, such as "missing_fence"; "unknown" past the end.
const char *ht_warning_kind_name(ht_warning_kind kind);

// The first of that kind, or NULL.
const ht_warning *ht_warning_find(const ht_kernel *kernel, ht_warning_kind kind);

// The others only cost time.
static inline bool ht_warning_is_race(const ht_warning *warning) {
    return warning->kind == HT_WARNING_MISSING_FENCE || warning->kind == HT_WARNING_PEER_EXIT;
}

static inline ht_code_place ht_site_place(const ht_site *site) {
    return (ht_code_place){site->offset, site->frames, site->frame_count};
}

// "gemm.cu:61", or NULL.
const char *ht_place_source(const ht_kernel *kernel, ht_code_place place, ht_arena *arena);
// The same, or its offset where there are no lines. Exits like ht_must.
static inline const char *ht_place_name(const ht_kernel *kernel, ht_code_place place,
                                        ht_arena *arena) {
    const char *source = ht_place_source(kernel, place, arena);
    return source ? source : ht_must(ht_arena_printf(arena, "SASS offset 0x%x", place.offset));
}

// Into an open object.
void ht_warning_put_fields(ht_json *json, const ht_kernel *kernel, const ht_warning *warning,
                           ht_arena *arena);

#endif
