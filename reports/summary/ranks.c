// Ranks that meet in collectives all take as long for a step. The slowest is the one that the
// others wait for: it has the most time of its own, outside them.
#include <math.h>

#include "base/map.h"
#include "format/names.h"
#include "summary/median.h"
#include "summary/parts.h"

static const double MOST_OF_IT = 0.4;

static bool is_own_kernel(const ht_gpu_use *use, const ht_activity_sum *sum) {
    return sum->kind == HT_ACTIVITY_KERNEL && sum->device == use->device &&
           !ht_sum_is_collective(use->part, sum);
}

// For a step; or else the kernels of the whole run.
static double own_time(const ht_gpu_use *use, bool by_step) {
    if (by_step)
        return (use->span_ns - use->waiting_ns) / (double)use->timed_steps;
    double total = 0;
    for (size_t i = 0; i < use->part->sum_count; i++)
        total += is_own_kernel(use, &use->part->sums[i]) ? use->part->sums[i].ns : 0;
    return total;
}

// A process with no rank and no step is a helper, and no reason to give up the others' steps.
static bool compares_steps(const ht_summary *summary) {
    bool any = false;
    for (const ht_gpu_use *use = summary->gpus; use < summary->gpus + summary->gpu_count; use++) {
        if (!use->steps && use->busy_ns > 0 && use->part->process.rank >= 0)
            return false;
        any |= use->steps > 0;
    }
    return any;
}

// By name, since a rank may be slow because its shapes are larger. Maps to ns.
static ht_map kernel_times(const ht_gpu_use *use, bool by_step) {
    ht_map times = {0};
    for (size_t i = 0; i < use->part->sum_count; i++) {
        const ht_activity_sum *sum = &use->part->sums[i];
        if (!is_own_kernel(use, sum))
            continue;
        const ht_map_value *known = ht_map_get(&times, (uintptr_t)sum->name);
        double ns = fmin(by_step ? use->sums[i].ns / (double)use->steps : sum->ns, 0x1p50);
        ht_map_set(&times, (uintptr_t)sum->name, (known ? known->number : 0) + (uint64_t)ns);
    }
    return times;
}

static void find_kernel(ht_summary *summary, const ht_gpu_use **ranks, size_t count, bool by_step,
                        ht_arena *scratch) {
    ht_slowest_rank *slowest = &summary->slowest;
    ht_map *times = HT_NEW(scratch, ht_map, count), own = kernel_times(slowest->use, by_step);
    double *others = HT_NEW(scratch, double, count), most = MOST_OF_IT * slowest->excess_ns;
    for (size_t i = 0; i < count; i++)
        times[i] = kernel_times(ranks[i], by_step);
    const char *symbol = NULL;
    for (size_t i = 0; i < slowest->use->part->sum_count; i++) {
        const char *name = slowest->use->part->sums[i].name;
        const ht_map_value *ns = ht_map_get(&own, (uintptr_t)name);
        size_t other_count = 0;
        for (size_t j = 0; ns && j < count; j++) {
            const ht_map_value *theirs = ht_map_get(&times[j], (uintptr_t)name);
            if (ranks[j] != slowest->use)
                others[other_count++] = theirs ? (double)theirs->number : 0;
        }
        double excess = ns ? (double)ns->number - ht_median(others, other_count) : 0;
        symbol = excess > most ? name : symbol;
        most = fmax(most, excess);
    }
    slowest->kernel = symbol ? ht_name_short(symbol, &summary->arena) : NULL;
    slowest->kernel_excess_ns = symbol ? most : NAN;
    for (size_t i = 0; i < count; i++)
        ht_map_clear(&times[i]);
    ht_map_clear(&own);
}

static const char *name_of(ht_summary *summary, const ht_gpu_use *use) {
    const ht_process *process = &use->part->process;
    for (const ht_gpu_use *other = summary->gpus; other < summary->gpus + summary->gpu_count;
         other++)
        if (other != use && other->part == use->part && other->busy_ns > 0)
            return HT_SAY(&summary->arena, "GPU %u of process %u", use->device, process->pid);
    return process->rank >= 0 ? HT_SAY(&summary->arena, "rank %d", process->rank)
                              : HT_SAY(&summary->arena, "process %u", process->pid);
}

void ht_ranks_compare(ht_summary *summary) {
    ht_arena scratch = {0};
    bool by_step = compares_steps(summary);
    const ht_gpu_use **ranks = HT_NEW(&scratch, const ht_gpu_use *, summary->gpu_count);
    size_t count = 0, other_count = 0;
    for (const ht_gpu_use *use = summary->gpus; use < summary->gpus + summary->gpu_count; use++) {
        if (by_step ? !use->steps : !(use->busy_ns > 0))
            continue;
        ranks[count++] = use;
        if (!summary->gpu || own_time(use, by_step) > own_time(summary->gpu, by_step))
            summary->gpu = use;
    }
    if (count > 1) {
        double *others = HT_NEW(&scratch, double, count);
        for (size_t i = 0; i < count; i++)
            if (ranks[i] != summary->gpu)
                others[other_count++] = own_time(ranks[i], by_step);
        double usual = ht_median(others, other_count);
        double excess = own_time(summary->gpu, by_step) - usual;
        summary->slowest =
            (ht_slowest_rank){summary->gpu, name_of(summary, summary->gpu), excess,
                              .excess_pct = 100 * excess / usual, .by_step = by_step};
        find_kernel(summary, ranks, count, by_step, &scratch);
    }
    ht_arena_free(&scratch);
}
