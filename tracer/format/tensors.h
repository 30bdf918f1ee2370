// The global memory that a launch's parameters name.
#ifndef HT_FORMAT_TENSORS_H
#define HT_FORMAT_TENSORS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    HT_MOST_DIMENSIONS = 5,
    HT_MAP_WORDS = 7, // of a tensor map, after its address, that hold its shape
};

typedef enum ht_tensor_kind {
    HT_TENSOR_POINTER,
    HT_TENSOR_TILED_MAP,
    HT_TENSOR_IM2COL_MAP,
} ht_tensor_kind;

// A pointer or a tensor map. Several may have one address.
typedef struct ht_tensor {
    uint32_t parameter; // its offset among the parameters, plus one
    ht_tensor_kind kind;
    uint64_t address;
    // From the address to the end of its allocation, which may hold other tensors. 0 if unknown.
    uint64_t allocation_bytes;
    uint64_t words[HT_MAP_WORDS];
    // Not stored: a map's, from ht_tensor_read_map. Dimensions count elements, innermost first.
    bool is_map;
    uint32_t rank, element_bytes;
    uint64_t extents[HT_MOST_DIMENSIONS];
    uint32_t box[HT_MOST_DIMENSIONS];
    uint32_t box_bytes; // what one load brings, padding included; 0 if that is not plain
    uint64_t bytes;     // of the whole tensor
} ht_tensor;

// An argument that some site takes its bytes from.
typedef struct ht_size_argument {
    uint32_t parameter; // as above
    uint32_t value;
} ht_size_argument;

void ht_tensor_read_map(ht_tensor *tensor);

// A tensor map's box, from its 16-bit fields at 0x08 and 0x34 and the five bytes from 0x37.
uint32_t ht_map_box_bytes(uint32_t format, uint32_t strides, uint64_t extents);

#endif
