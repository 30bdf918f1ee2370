#include "patch/sites/regions.h"

#include <string.h>

enum {
    IS_REGION = 0x8000,
    IS_END = 0x4000,
    ID_BITS = 14,
    ID_MASK = (1 << ID_BITS) - 1,
};

static uint32_t name_id(const char *name) {
    uint32_t hash = 2166136261U; // FNV-1a
    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * 16777619U;
    return (hash >> ID_BITS ^ hash) & ID_MASK;
}

const char *ht_region_name(const ht_cubin *cubin, uint32_t operand, ht_arena *arena) {
    static const char PREFIX[] = "hopper_trace.region:";
    if (operand > UINT16_MAX || !(operand & IS_REGION))
        return NULL;
    const char *at = (const char *)cubin->bytes, *end = at + cubin->size, *found = NULL;
    while ((at = memmem(at, (size_t)(end - at), PREFIX, strlen(PREFIX)))) {
        at += strlen(PREFIX);
        if (!memchr(at, 0, (size_t)(end - at)) || name_id(at) != (operand & ID_MASK))
            continue;
        if (!found)
            found = ht_must(ht_arena_strdup(arena, at));
        else if (!strstr(found, at)) // two names share the hash
            found = ht_must(ht_arena_printf(arena, "%s or %s", found, at));
    }
    return found;
}

bool ht_region_ends(uint32_t operand) {
    return operand & IS_END;
}
