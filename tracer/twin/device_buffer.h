// The device buffer that a twin writes, and how a launch is told where it is.
//
// A twin takes one more parameter than its original, an ht_probe_args. Each launch therefore
// names its own buffer, so launches and graph nodes can overlap freely, and a cached twin holds no
// address. The buffer must be zero before the launch and must not cross a 4 GiB boundary.
//
// Warp w of CTA c is slot s = c * warps_per_cta + w. It owns header s and, if s < ring_count, the
// ring of 32-bit records at rings + s * ring_bytes. Record i is at word i modulo the ring's length.
// At full detail the records take only the lower half of the ring. The upper half is a shadow,
// where the few records that must outlive a wrap are stored again at the same place.
#ifndef HT_TWIN_DEVICE_BUFFER_H
#define HT_TWIN_DEVICE_BUFFER_H

#include <stdint.h>

enum {
    HT_MAX_SMS = 256,
    HT_MIN_RING_BYTES = 256,
};

typedef struct ht_probe_args {
    uint64_t headers;    // 16-byte aligned
    uint64_t rings;      // aligned to ring_bytes
    uint32_t ring_bytes; // a power of two
    uint32_t ring_count;
    uint32_t warps_per_cta;
    uint32_t muted_warps;          // a warp whose bit is set gets no ring
    uint32_t sms[HT_MAX_SMS / 32]; // a warp on an SM whose bit is clear gets no ring
    uint64_t constants; // the address of the original's __constant__ data, if the kernel takes it
    uint32_t jitter;    // with the address of a warp's next record, it picks each delay
} ht_probe_args;

typedef struct ht_warp_header {
    uint64_t entry_clock, entry_timer;
    uint64_t exit_clock, exit_timer;
    uint32_t sm_plus_one;  // 0 until the warp starts
    uint32_t record_bytes; // all that it ever wrote; set at exit
    uint32_t sink;         // takes the records of a warp that has no ring
    uint32_t sink_shadow;
    // 1 from a lane's entry to its exit. The launch is over when every warp has started and no
    // lane is running, so the host needs no event or callback in the program's streams.
    uint8_t running[32];
} ht_warp_header;

_Static_assert(sizeof(ht_probe_args) == 80, "the entry probe reads these fields by offset");
_Static_assert(sizeof(ht_warp_header) == 80, "the entry and exit probes write these by offset");

#endif
