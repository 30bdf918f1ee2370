#include "twin/values.h"

enum {
    EMPTY_BARRIER = 0x100000, // a new barrier's low word is (this - count) << 1
    BULK_UNIT = 16,
    MAP_VALUES = HT_RECORD_MAP_BOX_3_4 - HT_RECORD_MAP_ADDRESS + 1,
};

size_t ht_values_after(const ht_record *records, size_t count) {
    size_t values = 0;
    while (values + 1 < count && records[values + 1].type &&
           records[values + 1].type->form == HT_FORM_VALUE)
        values++;
    return values;
}

static uint32_t box_bytes(const ht_record *fields) {
    uint64_t extents = fields[2].value | fields[3].value << 8 | (uint64_t)fields[4].value << 24;
    return ht_map_box_bytes(fields[0].value, fields[1].value, extents);
}

static uint32_t find_map(const ht_tensor_maps *maps, uint32_t address) {
    uint32_t index = 0;
    while (index < maps->count && maps->items[index].address != address)
        index++;
    return index;
}

void ht_values_read_map(ht_tensor_maps *maps, const ht_record *values, size_t count) {
    uint32_t index = count == MAP_VALUES ? find_map(maps, values[0].value) : HT_MAX_TENSOR_MAPS;
    if (index == HT_MAX_TENSOR_MAPS)
        return;
    maps->count += index == maps->count;
    maps->items[index].address = values[0].value;
    maps->items[index].box_bytes = box_bytes(values + 1);
}

static void set_value(ht_event *event, uint32_t value) {
    event->value = value;
    event->flags |= HT_EVENT_HAS_VALUE;
}

// The sum tells lanes that all name one CTA from lanes that each name another, and nothing else.
static void set_lanes(ht_event *event, uint32_t sum) {
    uint32_t lanes = sum & ((1U << HT_LANES_BITS) - 1), ranks = sum >> HT_LANES_BITS;
    event->lanes = (uint16_t)lanes;
    if (lanes && (!ranks || ranks == lanes << HT_BARRIER_RANK(event->operand)))
        return;
    if (lanes && (uint32_t)__builtin_popcount(ranks) == lanes && ranks <= UINT16_MAX)
        event->ranks = (uint16_t)ranks;
    else
        event->flags |= HT_EVENT_SCATTERED;
}

void ht_values_apply(const ht_tensor_maps *maps, const ht_record *values, size_t count,
                     ht_event *event) {
    for (const ht_record *record = values; record < values + count; record++) {
        uint32_t value = record->value;
        switch (record->type->role) {
        case HT_RECORD_INIT_STATE:
            set_value(event, EMPTY_BARRIER - (value >> 1 & (EMPTY_BARRIER - 1)));
            break;
        case HT_RECORD_INIT_PARITY: event->flags |= value ? HT_EVENT_STARTS_ODD : 0; break;
        case HT_RECORD_BULK_SIZE: set_value(event, (value & UINT16_MAX) * BULK_UNIT); break;
        case HT_RECORD_MULTICAST: event->ranks = (uint16_t)value; break;
        case HT_RECORD_LANES: set_lanes(event, value); break;
        case HT_RECORD_OFFSET_SUM:
            if (value != event->lanes * HT_BARRIER_OFFSET(event->operand))
                event->flags |= HT_EVENT_SCATTERED;
            break;
        case HT_RECORD_MAP_ADDRESS: {
            uint32_t index = find_map(maps, value);
            if (index < maps->count && maps->items[index].box_bytes)
                set_value(event, maps->items[index].box_bytes);
            break;
        }
        case HT_RECORD_TURNS: break;
        default: set_value(event, value);
        }
    }
}
