// A context's device memory for records, and the share of it that one launch gets. No driver calls.
#ifndef HT_INJECT_DEVICE_BUFFER_POOL_H
#define HT_INJECT_DEVICE_BUFFER_POOL_H

#include <pthread.h>
#include <stdbool.h>

#include "twin/device_buffer.h"

enum {
    HT_MAX_RING_BYTES = 8 << 20,
};

typedef struct ht_piece {
    struct ht_piece *next; // in the buffer pool, by address
    uint64_t address, size;
} ht_piece;

typedef struct ht_buffer_pool {
    pthread_mutex_t lock;
    uint64_t address, size; // size is 0 until the memory is there, zeroed
    uint64_t claimed_bytes, release_count;
    ht_piece *claimed;
    uint64_t releases_worth_waiting; // for launches, under the context's lock
} ht_buffer_pool;

// How much to allocate when `free_bytes` of the GPU are free; 0 if that is too little.
uint64_t ht_buffer_pool_size_for(uint64_t buffer_bytes, uint64_t free_bytes);

typedef struct ht_demand {
    uint64_t ctas;
    uint32_t warps_per_cta;
    uint32_t resident_ctas; // how many the GPU holds at once
    uint32_t warp_bytes;    // the most that a warp wrote in such a launch, or 0 if unknown
} ht_demand;

// Fills in the sizes in `args`, so that they take at most `limit` bytes. Fails if the headers
// alone take more.
bool ht_buffer_pool_plan(const ht_demand *demand, uint64_t limit, ht_probe_args *args);

// Finds room for a plan, and fills in the addresses in `args`. `piece` must stay in place until
// it is released, and its memory must be zero again by then.
bool ht_buffer_pool_claim(ht_buffer_pool *pool, ht_piece *piece, uint64_t warps,
                          ht_probe_args *args);
void ht_buffer_pool_release(ht_buffer_pool *pool, ht_piece *piece);

uint64_t ht_buffer_pool_free_bytes(ht_buffer_pool *pool);
uint64_t ht_buffer_pool_release_count(ht_buffer_pool *pool);

#endif
