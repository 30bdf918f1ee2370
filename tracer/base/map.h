// A hash table from nonzero 64-bit keys to values. A zeroed ht_map is empty and ready.
#ifndef HT_BASE_MAP_H
#define HT_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef union ht_map_value {
    uint64_t number;
    void *pointer;
} ht_map_value;

typedef struct ht_map {
    struct ht_map_slot *slots;
    size_t count, capacity;
} ht_map;

// Fails only without memory.
bool ht_map_put(ht_map *map, uint64_t key, ht_map_value value);
// The same for a number. Exits like ht_must.
void ht_map_set(ht_map *map, uint64_t key, uint64_t number);
// NULL if the key is absent. Valid until the map next changes.
ht_map_value *ht_map_get(const ht_map *map, uint64_t key);
void ht_map_remove(ht_map *map, uint64_t key);
void ht_map_clear(ht_map *map);

#endif
