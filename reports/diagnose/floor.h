// The bytes that a launch moves, and the least time that they or its math need on this card.
#ifndef HT_DIAGNOSE_FLOOR_H
#define HT_DIAGNOSE_FLOOR_H

#include <stdbool.h>

typedef enum ht_limit {
    HT_LIMIT_BY_TENSOR,
    HT_LIMIT_BY_DRAM,
    HT_LIMIT_BY_L2,
    HT_LIMIT_BY_SHARED,
    HT_LIMIT_KIND_COUNT,
} ht_limit;

// Of the whole launch. What is not known is NAN.
typedef struct ht_bytes_moved {
    double loaded, stored; // as the kernel asks for them, a multicast once
    double through_l2;     // the two together, less what boxes hold beyond their tensors
    double needed;         // each byte of each tensor once
    double dram;
    bool dram_measured; // by the counters; otherwise it is estimated from `needed`
} ht_bytes_moved;

// Only what no change to the kernel avoids counts here, so no fix beats it.
typedef struct ht_floor {
    double ns; // NAN if it is not known
    ht_limit limit;
    bool estimated;
    double limit_ns[HT_LIMIT_KIND_COUNT]; // `ns` is the largest; NAN for one that is not known
    double max_speedup;                   // the untraced duration over `ns`
    bool at_bandwidth; // it moves few more bytes than it must, near the card's rate
} ht_floor;

// The launch's point is (flops / bytes, flops / ns), for the bytes of DRAM or of L2.
typedef struct ht_roofline {
    double flops, ns;         // dense-equivalent, padding included; untraced
    double peak_flops_per_ns; // for its types, at the clock that it ran at
    double dram_bytes_per_ns; // the nominal peak
    double port_bytes_per_ns; // what all the SMs can take in; L2 itself gives less
} ht_roofline;

// The least time that a real kernel takes for bytes that need `floor_ns` at DRAM's nominal peak.
double ht_dram_reach_ns(double floor_ns);
// Whether work of `ns` is at the limit that its bytes set, nominally and in practice.
bool ht_is_at_bandwidth(double ns, double floor_ns, double reach_ns);

const char *ht_limit_name(ht_limit limit);  // "dram"
const char *ht_limit_label(ht_limit limit); // "DRAM"

#endif
