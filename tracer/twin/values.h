// Turns the values that full detail records into the fields of events.
#ifndef HT_TWIN_VALUES_H
#define HT_TWIN_VALUES_H

#include "twin/record_ring.h"

enum {
    HT_MAX_TENSOR_MAPS = 64,
};

// The tensor maps that a warp has read. A zeroed one is empty.
typedef struct ht_tensor_maps {
    struct {
        uint32_t address, box_bytes;
    } items[HT_MAX_TENSOR_MAPS];
    uint32_t count;
} ht_tensor_maps;

// How many values follow the first of `count` records.
size_t ht_values_after(const ht_record *records, size_t count);
void ht_values_read_map(ht_tensor_maps *maps, const ht_record *values, size_t count);
// `event` has its operand.
void ht_values_apply(const ht_tensor_maps *maps, const ht_record *values, size_t count,
                     ht_event *event);

#endif
