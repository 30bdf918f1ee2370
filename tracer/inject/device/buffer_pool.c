#include "inject/device/buffer_pool.h"

#include "base/arena.h"
#include "format/limits.h"

static const uint64_t MEBIBYTE = 1 << 20;
static const uint64_t BOUNDARY = 1ULL << 32;

enum {
    PIECE_ALIGNMENT = 256,
    SHORT_WARP_BYTES = 4096, // a guess at what a warp of one of very many CTAs writes
    WAVES_KEPT = 4,
};

static uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

static uint64_t power_below(uint64_t value) {
    return value ? 1ULL << (63 - __builtin_clzll(value)) : 0;
}

uint64_t ht_buffer_pool_size_for(uint64_t buffer_bytes, uint64_t free_bytes) {
    // Room for the default launches of one kernel at once, or for one very large launch.
    uint64_t wanted = HT_MAX(HT_MIN(4 * buffer_bytes, 512 * MEBIBYTE), 2 * buffer_bytes);
    uint64_t size = HT_MIN(HT_MAX(wanted, 64 * MEBIBYTE), free_bytes / 8);
    return size - size % (2 * MEBIBYTE);
}

bool ht_buffer_pool_plan(const ht_demand *demand, uint64_t limit, ht_probe_args *args) {
    if (!demand->ctas || !demand->warps_per_cta ||
        demand->ctas > HT_LIMIT_WARPS / demand->warps_per_cta)
        return false;
    uint64_t warps = demand->ctas * demand->warps_per_cta;
    uint64_t header_bytes = warps * sizeof(ht_warp_header);
    if (header_bytes > limit)
        return false;
    uint64_t room = limit - header_bytes;
    // Half as much again as last time, since a launch's work may depend on its data.
    uint64_t need = 2 * power_below(demand->warp_bytes + demand->warp_bytes / 2ULL);
    // In a grid of many waves, whole records of the first CTAs beat the last moments of all.
    uint64_t first_warps =
        (uint64_t)WAVES_KEPT * HT_MAX(demand->resident_ctas, 1) * demand->warps_per_cta;
    uint64_t least = HT_MIN(need ? need : SHORT_WARP_BYTES, power_below(room / first_warps));
    uint64_t ring = HT_MAX(power_below(room / warps), least);
    ring = HT_MIN(ring, need ? need : HT_MAX_RING_BYTES);
    ring = HT_MAX(HT_MIN(ring, HT_MAX_RING_BYTES), HT_MIN_RING_BYTES);
    args->ring_bytes = (uint32_t)ring;
    args->warps_per_cta = demand->warps_per_cta;
    args->ring_count =
        (uint32_t)(HT_MIN(room / ring / demand->warps_per_cta, demand->ctas) * args->warps_per_cta);
    return true;
}

// The first address from `start` on that suits the piece.
static uint64_t place(uint64_t start, uint64_t size, uint64_t alignment) {
    uint64_t address = align_up(start, alignment);
    return address / BOUNDARY == (address + size) / BOUNDARY ? address
                                                             : align_up(address + 1, BOUNDARY);
}

bool ht_buffer_pool_claim(ht_buffer_pool *pool, ht_piece *piece, uint64_t warps,
                          ht_probe_args *args) {
    uint64_t ring_bytes = (uint64_t)args->ring_count * args->ring_bytes;
    uint64_t size = align_up(ring_bytes + warps * sizeof(ht_warp_header), PIECE_ALIGNMENT);
    pthread_mutex_lock(&pool->lock);
    ht_piece **link = &pool->claimed;
    uint64_t address = place(pool->address, size, args->ring_bytes);
    for (; *link && address + size > (*link)->address; link = &(*link)->next)
        address = place((*link)->address + (*link)->size, size, args->ring_bytes);
    bool fits = address + size <= pool->address + pool->size;
    if (fits) {
        *piece = (ht_piece){.next = *link, .address = address, .size = size};
        *link = piece;
        pool->claimed_bytes += size;
        args->rings = address;
        args->headers = address + ring_bytes;
    }
    pthread_mutex_unlock(&pool->lock);
    return fits;
}

void ht_buffer_pool_release(ht_buffer_pool *pool, ht_piece *piece) {
    pthread_mutex_lock(&pool->lock);
    ht_piece **link = &pool->claimed;
    while (*link != piece)
        link = &(*link)->next;
    *link = piece->next;
    pool->claimed_bytes -= piece->size;
    pool->release_count++;
    pthread_mutex_unlock(&pool->lock);
}

uint64_t ht_buffer_pool_free_bytes(ht_buffer_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    uint64_t bytes = pool->size - pool->claimed_bytes;
    pthread_mutex_unlock(&pool->lock);
    return bytes;
}

uint64_t ht_buffer_pool_release_count(ht_buffer_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    uint64_t count = pool->release_count;
    pthread_mutex_unlock(&pool->lock);
    return count;
}
