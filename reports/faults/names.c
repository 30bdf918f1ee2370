#include "faults/names.h"

#include <inttypes.h>

#include "format/warnings.h"

enum {
    MOST_NAMED_RUNS = 4,
};

const char *ht_tell_number(const ht_explainer *explainer, uint64_t number) {
    const char *rest = "";
    for (; number >= 1000; number /= 1000)
        rest = HT_TELL(explainer, ",%03u%s", (unsigned)(number % 1000), rest);
    return HT_TELL(explainer, "%u%s", (unsigned)number, rest);
}

const char *ht_tell_ordinal(const ht_explainer *explainer, uint64_t number) {
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    bool is_regular = number % 10 > 3 || number % 100 / 10 == 1;
    return HT_TELL(explainer, "%s%s", ht_tell_number(explainer, number),
                   endings[is_regular ? 0 : number % 10]);
}

void ht_cta_index(const ht_launch *launch, uint32_t cta, uint32_t index[3]) {
    for (int axis = 0; axis < 3; axis++) {
        index[axis] = cta % HT_MAX(launch->grid[axis], 1);
        cta /= HT_MAX(launch->grid[axis], 1);
    }
}

const char *ht_tell_cta(const ht_explainer *explainer, const ht_cluster_warp *warp) {
    const ht_launch *launch = &explainer->ledger->cluster->facts->launch->launch;
    uint32_t at[3];
    ht_cta_index(launch, warp->traced->cta, at);
    if (launch->grid[2] > 1)
        return HT_TELL(explainer, "CTA (%u, %u, %u)", at[0], at[1], at[2]);
    return launch->grid[1] > 1 ? HT_TELL(explainer, "CTA (%u, %u)", at[0], at[1])
                               : HT_TELL(explainer, "CTA %u", at[0]);
}

static bool is_muted(const ht_cluster_warp *warp) {
    return warp->traced->flags & HT_WARP_MUTED;
}

static bool is_producer(const ht_cluster *cluster, const ht_cluster_warp *warp) {
    const ht_cluster_barrier *barrier = ht_cluster_barrier_of(cluster, warp->stuck);
    return warp->loads || (barrier && barrier->guards_loads);
}

// Among the CTA's warpgroups that consume. Returns how many there are.
static uint32_t count_consumers(const ht_cluster *cluster, const ht_cluster_warp *warp,
                                uint32_t *before) {
    const ht_cluster_warp *last = NULL;
    uint32_t count = 0;
    HT_EACH_WARP (other, cluster) {
        if (other->rank != warp->rank || !other->consumes ||
            (last && ht_warps_share_group(last, other)))
            continue;
        *before = ht_warps_share_group(other, warp) ? count : *before;
        last = other;
        count++;
    }
    return count;
}

const char *ht_tell_warps(const ht_explainer *explainer, const ht_cluster_warp *first,
                          uint32_t count) {
    const ht_cluster *cluster = explainer->ledger->cluster;
    uint32_t warp = first->traced->warp, index = 0;
    const char *warps = count == 1 ? HT_TELL(explainer, "warp %u", warp)
                                   : HT_TELL(explainer, "warps %u-%u", warp, warp + count - 1);
    if (is_producer(cluster, first) == first->consumes)
        return warps;
    if (!first->consumes)
        return HT_TELL(explainer, "producer (%s)", warps);
    if (!ht_warps_share_group(first, first + count - 1))
        return HT_TELL(explainer, "consumers (%s)", warps);
    return count_consumers(cluster, first, &index) > 1
               ? HT_TELL(explainer, "consumer %u (%s)", index, warps)
               : HT_TELL(explainer, "consumer (%s)", warps);
}

static const char *tell_run(const ht_explainer *explainer, const ht_cluster_warp *first,
                            uint32_t count, const ht_cluster_warp *reader) {
    const char *warps = ht_tell_warps(explainer, first, count);
    return first->rank == reader->rank
               ? warps
               : HT_TELL(explainer, "%s's %s", ht_tell_cta(explainer, first), warps);
}

const char *ht_tell_warp(const ht_explainer *explainer, const ht_cluster_warp *warp,
                         const ht_cluster_warp *reader) {
    return tell_run(explainer, warp, 1, reader);
}

// The source's names are gone, so these come from what the barrier does.
const char *ht_tell_barrier(const ht_explainer *explainer, const ht_cluster_barrier *barrier) {
    const ht_cluster *cluster = explainer->ledger->cluster;
    uint32_t stage = 0;
    bool is_empty = false, is_repeated = false; // a one-time signal may come before loads too
    for (const ht_cluster_barrier *other = cluster->barriers;
         other < cluster->barriers + cluster->barrier_count; other++) {
        stage += other->ring == barrier->ring && other->offset < barrier->offset;
        is_empty |= other->ring == barrier->ring && other->guards_loads;
        is_repeated |=
            other->ring == barrier->ring && (other != barrier || other->is_waited_in_loop);
    }
    if (barrier->takes_bytes || (is_empty && is_repeated))
        return HT_TELL(explainer, "%s[%u]", barrier->takes_bytes ? "full" : "empty", stage);
    return HT_TELL(explainer, "mbarrier 0x%x", barrier->offset);
}

const char *ht_tell_site(const ht_explainer *explainer, const ht_site *site) {
    const ht_kernel *kernel = explainer->ledger->cluster->facts->launch->kernel;
    return ht_place_name(kernel, ht_site_place(site), explainer->arena);
}

const char *ht_tell_line(const ht_explainer *explainer, const ht_event *event) {
    return ht_tell_site(explainer, ht_cluster_site(explainer->ledger->cluster, event));
}

const char *ht_tell_phase(const ht_explainer *explainer, const ht_account *account) {
    return account->is_from_init
               ? HT_TELL(explainer, ", phase %" PRIu64, account->phase - account->first_phase)
               : "";
}

const char *ht_tell_wait(const ht_explainer *explainer, ht_warp_event wait) {
    const ht_cluster *cluster = explainer->ledger->cluster;
    const ht_cluster_barrier *awaited = ht_cluster_barrier_of(cluster, wait.event);
    if (wait.warp->traced->lost_records || !awaited)
        return "wait";
    uint64_t count = 0;
    for (const ht_event *event = wait.warp->events; event <= wait.event; event++) {
        const ht_cluster_barrier *barrier = ht_cluster_barrier_of(cluster, event);
        count += barrier && barrier->ring == awaited->ring &&
                 ht_cluster_kind(cluster, event) == HT_SITE_MBARRIER_WAIT;
    }
    return HT_TELL(explainer, "%s wait on this ring", ht_tell_ordinal(explainer, count));
}

static const char *tell_object(const ht_explainer *explainer, const ht_event *wait) {
    const ht_cluster *cluster = explainer->ledger->cluster;
    const ht_site *site = ht_cluster_site(cluster, wait);
    const ht_cluster_barrier *barrier = ht_cluster_barrier_of(cluster, wait);
    switch (site->kind) {
    case HT_SITE_BARRIER_SYNC:
        if (!site->threads && !site->argument)
            return "in __syncthreads";
        return site->argument == HT_NO_ARGUMENT
                   ? "on a named barrier"
                   : HT_TELL(explainer, "on named barrier %u", site->argument);
    case HT_SITE_CLUSTER_WAIT: return "on the cluster's barrier";
    case HT_SITE_SPIN_WAIT: return "in a loop that polls global memory";
    case HT_SITE_GRID_WAIT: return "for the kernel before, in griddepcontrol.wait";
    case HT_SITE_COPY_WAIT: return "for its own copies";
    case HT_SITE_SET_REGISTERS: return HT_TELL(explainer, "in setmaxnreg %u", site->argument);
    default:
        return barrier ? HT_TELL(explainer, "on %s", ht_tell_barrier(explainer, barrier))
                       : "on a barrier";
    }
}

const char *ht_tell_state(const ht_explainer *explainer, const ht_cluster_warp *warp,
                          uint32_t count) {
    const ht_cluster *cluster = explainer->ledger->cluster;
    bool is_one = count == 1 || (is_producer(cluster, warp) != warp->consumes &&
                                 (!warp->consumes || ht_warps_share_group(warp, warp + count - 1)));
    if (!warp->is_alive)
        return is_one ? "has exited" : "have exited";
    if (warp->stuck)
        return HT_TELL(explainer, "%s at %s %s", is_one ? "waits" : "wait",
                       ht_tell_line(explainer, warp->stuck), tell_object(explainer, warp->stuck));
    const char *verb = is_one ? "is" : "are";
    if (warp->end == warp->events)
        return HT_TELL(explainer, "%s in no recorded wait", verb);
    return HT_TELL(explainer, "%s in no recorded wait, somewhere after %s", verb,
                   ht_tell_line(explainer, warp->end - 1));
}

static bool is_alike(const ht_cluster *cluster, const ht_cluster_warp *a,
                     const ht_cluster_warp *b) {
    if (a->rank != b->rank)
        return false;
    if (is_muted(b))
        return a->consumes;
    if (a->is_alive != b->is_alive || a->consumes != b->consumes ||
        (!a->consumes && is_producer(cluster, a) != is_producer(cluster, b)))
        return false;
    if (!a->stuck || !b->stuck)
        return a->stuck == b->stuck;
    return a->stuck->site == b->stuck->site &&
           ht_cluster_barrier_of(cluster, a->stuck) == ht_cluster_barrier_of(cluster, b->stuck);
}

uint32_t ht_run_length(const ht_cluster *cluster, const ht_cluster_warp *first) {
    uint32_t count = 1;
    while (first + count < cluster->warps + cluster->warp_count &&
           is_alike(cluster, first, first + count))
        count++;
    return count;
}

const ht_cluster_warp *ht_run_start(const ht_cluster *cluster, const ht_cluster_warp *member) {
    const ht_cluster_warp *first = cluster->warps;
    for (uint32_t count; first + (count = ht_run_length(cluster, first)) <= member;)
        first += count;
    return first;
}

const char *ht_tell_signallers(const ht_explainer *explainer, const ht_cluster_warp *waiter,
                               bool with_state) {
    const ht_cluster *cluster = explainer->ledger->cluster;
    const char *text = NULL;
    uint32_t runs = 0;
    HT_EACH_WARP (first, cluster) {
        if (!ht_chain_can_signal(explainer->chain, first, waiter))
            continue;
        if (runs++ == MOST_NAMED_RUNS)
            return HT_TELL(explainer, "%s, and more", text);
        uint32_t most = ht_run_length(cluster, first), count = 1;
        while (count < most && (is_muted(first + count) ||
                                ht_chain_can_signal(explainer->chain, first + count, waiter)))
            count++;
        const char *run = tell_run(explainer, first, count, waiter);
        if (with_state)
            run = HT_TELL(explainer, "%s, which %s", run, ht_tell_state(explainer, first, count));
        text = text ? HT_TELL(explainer, "%s%s and %s", text, with_state ? "," : "", run) : run;
        first += count - 1;
    }
    return text;
}
