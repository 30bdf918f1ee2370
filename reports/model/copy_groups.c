#include "model/copy_groups.h"

// A fill's groups, as counts of the commits before them, and that of the WGMMA groups with it.
typedef struct tally {
    uint32_t first, end, wgmma_groups;
} tally;

typedef struct finder {
    ht_copy_fills fills;
    tally *tallies;
    uint32_t *commits;
    uint32_t commit_count, landed; // the commits that have been waited for
    uint32_t wait, first_waited;   // since the last batch; `wait` is HT_NONE if there was none
    uint32_t wgmma_groups, unretired;
    bool has_run; // the last batch was of mma.sync
} finder;

static void note_wait(finder *find, uint32_t at, uint32_t left) {
    if (left >= find->commit_count - find->landed)
        return;
    // What was waited for and then left, as after a loop's end, fed nothing.
    if (find->wait == HT_NONE || find->commits[find->commit_count - 1] > find->wait)
        find->first_waited = find->landed;
    find->landed = find->commit_count - left;
    find->wait = at;
}

static void note_batch(finder *find, uint32_t at, const ht_site *site) {
    if (find->wait != HT_NONE) {
        find->tallies[find->fills.count] = (tally){find->first_waited, find->landed, 0};
        find->fills.items[find->fills.count++] =
            (ht_copy_fill){.wait = find->wait, .first_batch = at, .kind = site->accumulators != 0};
        find->wait = HT_NONE;
    }
    if (!find->fills.count)
        return;
    uint32_t newest = find->fills.count - 1;
    find->fills.items[newest].last_batch = at;
    find->fills.items[newest].retired = HT_NONE;
    find->tallies[newest].wgmma_groups = find->wgmma_groups + 1;
    find->unretired = HT_MIN(find->unretired, newest);
    find->has_run = site->kind == HT_SITE_MMA_RUN;
}

static void retire(finder *find, uint32_t at, uint32_t left) {
    while (find->unretired < find->fills.count &&
           (uint64_t)find->tallies[find->unretired].wgmma_groups + left <= find->wgmma_groups)
        find->fills.items[find->unretired++].retired = at;
}

// A loop's last turns commit empty groups, which the next tile's first wait takes along.
static void settle(finder *find) {
    ht_vote usual[HT_COPY_KINDS] = {0};
    ht_copy_fill *fills = find->fills.items;
    for (uint32_t i = 0; i < find->fills.count; i++)
        ht_vote_cast(&usual[fills[i].kind], find->tallies[i].end - find->tallies[i].first);
    for (uint32_t i = 0; i < find->fills.count; i++) {
        const tally *groups = &find->tallies[i];
        uint32_t count = HT_MIN(groups->end - groups->first, usual[fills[i].kind].value);
        fills[i].first_commit = find->commits[groups->end - count];
        fills[i].last_commit = find->commits[groups->end - 1];
        for (uint32_t back = 0; back <= i && back + 1 < HT_DEEPEST_COPIES; back++) {
            const ht_copy_fill *earlier = &fills[i - back];
            if (earlier->kind != fills[i].kind)
                continue;
            fills[i].depth += earlier->retired > fills[i].first_commit;
            fills[i].ahead += earlier->wait > fills[i].first_commit;
        }
    }
}

ht_copy_fills ht_copy_fills_find(const ht_kernel *kernel, const ht_structure *structure,
                                 const uint16_t *sites, uint32_t count, ht_arena *arena) {
    uint32_t most = 1;
    for (uint32_t at = 0; at < count; at++)
        most += (kernel->sites[sites[at]].flags & HT_SITE_COMMITS_LOADS) != 0;
    finder find = {.fills.items = HT_NEW(arena, ht_copy_fill, most),
                   .tallies = HT_NEW(arena, tally, most),
                   .commits = HT_NEW(arena, uint32_t, most),
                   .wait = HT_NONE};
    for (uint32_t at = 0; at < count; at++) {
        const ht_site *site = &kernel->sites[sites[at]];
        // mma.sync needs no wait, but a buffer is known to be free only once the warps have met.
        if (find.has_run &&
            (site->kind == HT_SITE_BARRIER_SYNC || structure->waits_for_copies[sites[at]])) {
            find.wgmma_groups++;
            retire(&find, at, 0);
        }
        if (site->flags & HT_SITE_COMMITS_LOADS)
            find.commits[find.commit_count++] = at;
        else if (structure->waits_for_copies[sites[at]])
            note_wait(&find, at, site->argument);
        else if (ht_site_is_batch(site))
            note_batch(&find, at, site);
        else if (site->kind == HT_SITE_WGMMA_WAIT)
            retire(&find, at, site->argument);
        find.wgmma_groups += site->kind == HT_SITE_WGMMA_COMMIT;
    }
    settle(&find);
    return find.fills;
}
