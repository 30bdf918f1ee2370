// One cluster of a launch, which is all that an mbarrier can reach: its warps, their events, and
// the barriers that they use. A CTA with no cluster is a cluster of one.
#ifndef HT_FAULTS_CLUSTER_H
#define HT_FAULTS_CLUSTER_H

#include "model/structure.h"

enum {
    HT_MOST_RANKS = 16,
    HT_MOST_REPLAYED = 256, // barriers
};

typedef struct ht_cluster_warp {
    const ht_warp *traced;
    const ht_event *events, *end; // those that it finished
    const ht_event *stuck;        // the one that it is still in, or NULL
    uint32_t rank;
    uint64_t clock_shift; // puts its stamps on the cluster's axis, to within a timer step
    bool is_alive;        // and not muted
    bool loads, consumes;
} ht_cluster_warp;

// The warps that arrive on a barrier, in any CTA.
typedef struct ht_arrivers {
    uint32_t warps;      // a bit for each
    const ht_site *site; // one of their arrivals
} ht_arrivers;

// A barrier's place in shared memory, and what the cluster's CTAs do with the barrier there.
typedef struct ht_cluster_barrier {
    uint32_t offset;
    ht_arrivers arrivers;
    bool is_waited_in_loop;
    bool takes_bytes, is_multicast, is_waited, guards_loads;
    bool is_loaded; // by TMA
    // From st.async or the like, and from nothing else. Its bytes are taken on trust.
    bool takes_hidden_bytes;
    bool is_opaque; // something that the replay cannot count has touched it
    // Of a stage's two barriers: each fill of `full` follows its own wait on `empty`.
    struct ht_cluster_barrier *full, *empty;
    struct ht_cluster_barrier *ring; // the same for all the stages of one barrier array
} ht_cluster_barrier;

// What holds for every cluster of a launch.
typedef struct ht_site_facts {
    const ht_traced_launch *launch;
    const ht_site *sites;
    const ht_structure *structure;
    bool *is_exotic; // by site: it changes a barrier in a way that is not replayed
    // Sites of these kinds that leave no event.
    bool has_hidden_bytes, has_hidden_arrivals, has_hidden_waits, has_hidden_math;
    uint16_t *barrier_at;       // scratch: a barrier's index plus one, by offset / 8
    ht_cluster_barrier *learnt; // offsets and arrivers, from the clusters so far
    uint32_t learnt_count;
} ht_site_facts;

typedef struct ht_cluster {
    const ht_site_facts *facts;
    ht_cluster_warp *warps; // by rank, then by warp
    uint32_t warp_count, size, warps_per_cta;
    ht_cluster_barrier *barriers;
    uint32_t barrier_count;
    bool is_whole;        // every warp's events are here, at least from `known_from` on
    bool is_ordered;      // the stamps of one SM's warps can be compared
    bool has_strays;      // some arrivals went to barriers that the events do not name
    bool has_stray_waits; // and some waits
    bool has_lost;        // a ring wrapped
    uint64_t known_from;  // on the cluster's axis
    ht_arena arena;
} ht_cluster;

// One event of one warp.
typedef struct ht_warp_event {
    const ht_cluster_warp *warp;
    const ht_event *event;
} ht_warp_event;

ht_site_facts ht_site_facts_read(const ht_traced_launch *launch, const ht_structure *structure,
                                 ht_arena *arena);
// Whether the code after a wait goes on to load, rather than to wait again or to compute.
bool ht_site_leads_to_load(const ht_site_facts *facts, uint32_t site);

// Shares the arrivers between the cluster and those before it.
void ht_site_facts_learn(ht_site_facts *facts, ht_cluster *cluster);

// `first_warps` gives, by rank, where each CTA's warps start in ht_trace_warps. Only one cluster
// of a launch may be open at a time; close it even after a failure.
bool ht_cluster_open(ht_cluster *cluster, const ht_site_facts *facts, ht_trace *trace,
                     const size_t *first_warps, uint32_t size, ht_error *error);
void ht_cluster_close(ht_cluster *cluster);
// Drops all that happened after `time`, on the cluster's axis, as if it had been read then. The
// roles are then to be found again.
void ht_cluster_rewind(ht_cluster *cluster, uint64_t time);
// Fills in the barriers, and the warps' roles.
void ht_cluster_find_roles(ht_cluster *cluster);

// NULL for an event that names no mbarrier.
ht_cluster_barrier *ht_cluster_barrier_of(const ht_cluster *cluster, const ht_event *event);

static inline const ht_site *ht_cluster_site(const ht_cluster *cluster, const ht_event *event) {
    return &cluster->facts->sites[event->site];
}

static inline ht_site_kind ht_cluster_kind(const ht_cluster *cluster, const ht_event *event) {
    return event ? ht_cluster_site(cluster, event)->kind : HT_SITE_KIND_COUNT;
}

// Whether it moves a barrier's phase towards its end.
static inline bool ht_kind_contributes(ht_site_kind kind) {
    return kind == HT_SITE_MBARRIER_ARRIVE || kind == HT_SITE_MBARRIER_EXPECT ||
           kind == HT_SITE_TMA_LOAD;
}

// Every arrival and every byte has an event that names its barrier.
static inline bool ht_cluster_hides_nothing(const ht_cluster *cluster) {
    return !cluster->has_strays && !cluster->facts->has_hidden_bytes &&
           !cluster->facts->has_hidden_arrivals;
}

static inline bool ht_warps_share_group(const ht_cluster_warp *a, const ht_cluster_warp *b) {
    return a->rank == b->rank &&
           a->traced->warp / HT_WARPGROUP_WARPS == b->traced->warp / HT_WARPGROUP_WARPS;
}

#define HT_EACH_WARP(warp, cluster)                                                                \
    for (const ht_cluster_warp *(warp) = (cluster)->warps;                                         \
         (warp) < (cluster)->warps + (cluster)->warp_count; (warp)++)

#endif
