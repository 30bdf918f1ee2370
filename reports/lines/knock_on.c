#include "lines/knock_on.h"

void ht_share_queueing(const ht_flow_graph *graph, ht_code_shares *shares) {
    const ht_kernel *kernel = graph->kernel;
    ht_code_share *end = shares->of_work + graph->first_work[kernel->block_count];
    double conflicting = 0, queued = shares->unexplained;
    for (const ht_code_share *own = shares->of_work; own < end; own++)
        conflicting += own->conflicting;
    if (conflicting < HT_SOME_ACCESSES)
        return;
    shares->unexplained = 0;
    for (uint32_t i = 0; i < kernel->site_count; i++)
        if (kernel->sites[i].kind == HT_SITE_MBARRIER_WAIT || ht_site_is_batch(&kernel->sites[i])) {
            queued += shares->of_span[i];
            shares->of_span[i] = 0;
        }
    for (ht_code_share *own = shares->of_work; own < end; own++)
        own->all += queued * own->conflicting / conflicting;
}

static bool leaves_the_sm(const ht_work *work) {
    return work->kind == HT_WORK_GLOBAL_LOAD || work->kind == HT_WORK_GLOBAL_STORE ||
           work->kind == HT_WORK_ASYNC_COPY || work->kind == HT_WORK_SPILL;
}

void ht_share_slower_sms(const ht_flow_graph *graph, ht_code_shares *shares, double slower_share) {
    const ht_kernel *kernel = graph->kernel;
    double accesses = 0, kept = 1 - slower_share;
    for (uint32_t block = 0; block < kernel->block_count; block++)
        for (uint32_t i = 0; i < kernel->blocks[block].work_count; i++)
            if (leaves_the_sm(&kernel->blocks[block].work[i]))
                accesses += shares->of_work[graph->first_work[block] + i].all;
    if (accesses < HT_SOME_ACCESSES)
        return;
    for (uint32_t block = 0; block < kernel->block_count; block++)
        for (uint32_t i = 0; i < kernel->blocks[block].work_count; i++) {
            ht_code_share *own = &shares->of_work[graph->first_work[block] + i];
            bool waits = leaves_the_sm(&kernel->blocks[block].work[i]);
            own->all *= kept + (waits ? slower_share / accesses : 0);
            own->measured *= kept;
            own->spinning *= kept;
        }
    for (uint32_t i = 0; i < kernel->site_count; i++)
        shares->of_span[i] *= kept;
    shares->unexplained *= kept;
}
