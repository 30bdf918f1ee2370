#include "base/map.h"

#include <stdlib.h>

typedef struct ht_map_slot {
    uint64_t key;
    ht_map_value value;
} slot;

static size_t home(const ht_map *map, uint64_t key) {
    return (key ^ key >> 32) * 0x9e3779b97f4a7c15U >> 32 & (map->capacity - 1);
}

// The key's slot, or the free one where it belongs.
static slot *probe(const ht_map *map, uint64_t key) {
    size_t at = home(map, key);
    while (map->slots[at].key && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static bool grow(ht_map *map) {
    ht_map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key)
            *probe(&grown, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = grown;
    return true;
}

bool ht_map_put(ht_map *map, uint64_t key, ht_map_value value) {
    if (!key || (map->count >= map->capacity / 2 && !grow(map)))
        return false;
    slot *found = probe(map, key);
    map->count += !found->key;
    *found = (slot){key, value};
    return true;
}

ht_map_value *ht_map_get(const ht_map *map, uint64_t key) {
    slot *found = map->count ? probe(map, key) : NULL;
    return found && found->key ? &found->value : NULL;
}

void ht_map_remove(ht_map *map, uint64_t key) {
    if (!ht_map_get(map, key))
        return;
    size_t mask = map->capacity - 1, hole = (size_t)(probe(map, key) - map->slots);
    // Later keys move back into the hole, so that no search ends early at it.
    for (size_t at = (hole + 1) & mask; map->slots[at].key; at = (at + 1) & mask)
        if (((at - home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    map->slots[hole].key = 0;
    map->count--;
}

void ht_map_clear(ht_map *map) {
    free(map->slots);
    *map = (ht_map){0};
}
