// A tensor map's layout is not published. It is read here as `tensormap.replace` writes it: each
// extent, and each step within a box, is stored less one.
#include "format/tensors.h"

#include <string.h>

#include "base/arena.h"

enum {
    FORMAT_AT = 0x08,
    STRIDES_AT = 0x0c, // of every dimension but the first, 32 bits each, in units of 16 bytes
    STRIDE_TOPS_AT = 0x1c,
    EXTENTS_AT = 0x20,
    STEPS_AT = 0x34,
    BOX_AT = 0x37,
    PIXELS_AT = 0x3c, // of an im2col map, whose box is that many pixels by the channels at BOX_AT
    MOST_BOX_BYTES = 256 << 10,
};

static uint32_t rank_of(uint32_t format) {
    return (format >> 4 & 7) + 1;
}

static uint32_t element_bytes_of(uint32_t format) {
    // u8, u16, u32, s32, u64, s64, f16, f32, f32.ftz, f64, bf16, tf32, tf32.ftz
    static const uint8_t BYTES[16] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
    return BYTES[format >> 7 & 15];
}

static uint32_t box_extent(uint32_t steps, uint64_t extents, uint32_t dimension) {
    return (uint32_t)(extents >> 8 * dimension & 0xff) / ((steps >> 3 * dimension & 7) + 1) + 1;
}

uint32_t ht_map_box_bytes(uint32_t format, uint32_t strides, uint64_t extents) {
    bool interleaved = format >> 11 & 3;
    if (interleaved || rank_of(format) > HT_MOST_DIMENSIONS || (strides & 7))
        return 0;
    uint64_t bytes = element_bytes_of(format);
    for (uint32_t i = 0; i < rank_of(format); i++)
        bytes *= box_extent(strides, extents, i);
    return bytes <= MOST_BOX_BYTES ? (uint32_t)bytes : 0;
}

static uint64_t field(const ht_tensor *map, size_t offset, size_t size) {
    uint64_t value = 0;
    memcpy(&value, (const uint8_t *)map->words + offset - sizeof map->address, size);
    return value;
}

static uint32_t im2col_bytes(const ht_tensor *map) {
    uint64_t bytes =
        (field(map, BOX_AT, 1) + 1) * (field(map, PIXELS_AT, 2) + 1) * map->element_bytes;
    return bytes <= MOST_BOX_BYTES ? (uint32_t)bytes : 0;
}

void ht_tensor_read_map(ht_tensor *tensor) {
    uint32_t format = field(tensor, FORMAT_AT, 2), steps = field(tensor, STEPS_AT, 2);
    uint64_t box = field(tensor, BOX_AT, HT_MOST_DIMENSIONS);
    tensor->is_map = tensor->kind != HT_TENSOR_POINTER && element_bytes_of(format) &&
                     rank_of(format) <= HT_MOST_DIMENSIONS;
    if (!tensor->is_map)
        return;
    tensor->rank = rank_of(format);
    tensor->element_bytes = element_bytes_of(format);
    bool tiled = tensor->kind == HT_TENSOR_TILED_MAP;
    tensor->box_bytes = tiled ? ht_map_box_bytes(format, steps, box) : im2col_bytes(tensor);
    // Rows may lie apart, or overlap: the tensor is the smaller of its elements and its span.
    double elements = tensor->element_bytes, span = tensor->element_bytes;
    for (uint32_t i = 0; i < tensor->rank; i++) {
        tensor->extents[i] = field(tensor, EXTENTS_AT + 4 * i, 4) + 1;
        tensor->box[i] = tiled ? box_extent(steps, box, i) : 0;
        uint64_t stride = tensor->element_bytes;
        if (i)
            stride = field(tensor, STRIDES_AT + 4 * (i - 1), 4) << 4 |
                     (field(tensor, STRIDE_TOPS_AT, 2) >> 4 * (i - 1) & 15) << 36;
        elements *= (double)tensor->extents[i];
        span += (double)(tensor->extents[i] - 1) * (double)stride;
    }
    tensor->bytes = (uint64_t)HT_MIN(HT_MIN(elements, span), 0x1p60);
    if (tensor->allocation_bytes)
        tensor->bytes = HT_MIN(tensor->bytes, tensor->allocation_bytes);
}
