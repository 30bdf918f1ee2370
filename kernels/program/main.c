// gemm-ladder: lists, checks and times the kernels.
#include "program/catalog.h"
#include "program/check.h"
#include "program/options.h"
#include "program/problem.h"

#include <inttypes.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

typedef struct entry {
    const ht_gemm_kernel *kernel;
    ht_problem *problem; // shared by the kernels of one type
    ht_gemm gemm;
    ht_check_result verdict;
} entry;

static void launch(const void *context) {
    const entry *e = context;
    ht_check_cuda(e->kernel->launch(&e->gemm), e->kernel->name);
}

static void launch_on_poison(const entry *e) {
    ht_problem_poison(e->problem);
    nvtxRangePushA(e->kernel->name);
    launch(e);
    ht_check_cuda(cudaDeviceSynchronize(), e->kernel->name);
    nvtxRangePop();
}

static entry prepare(const ht_options *options, const ht_gemm_kernel *kernel, ht_problem *problem) {
    if (!problem->gemm.c)
        *problem =
            ht_problem_create(kernel->type, options->m, options->n, options->k, options->seed);
    entry e = {kernel, problem, problem->gemm, {.right = true}};
    e.gemm.stages = kernel->max_stages ? options->stages : 0;
    e.gemm.dependent = options->dependent;
    if (options->check) {
        launch_on_poison(&e);
        e.verdict = ht_problem_check(problem);
    }
    return e;
}

static void print_verdict(const ht_options *options, const entry *e) {
    if (!e->verdict.right)
        printf("  WRONG: %s", e->verdict.reason);
    else if (options->check)
        printf("  ok, error %.1e", e->verdict.error);
    putchar('\n');
}

// Marks the entry as wrong unless every launch gives the same hash.
static uint64_t hash_launches(const ht_options *options, entry *e) {
    launch_on_poison(e);
    const uint64_t hash = ht_problem_hash(e->problem);
    for (int i = 1; i < options->timing.launches && e->verdict.right; i++) {
        launch_on_poison(e);
        e->verdict.right = ht_problem_hash(e->problem) == hash;
        if (!e->verdict.right)
            snprintf(e->verdict.reason, sizeof e->verdict.reason,
                     "launch %d gave other bits than the first", i + 1);
    }
    return hash;
}

static void print_untimed(const ht_options *options, entry *e) {
    printf("%-18s", e->kernel->name);
    if (options->hash)
        printf(" %016" PRIx64, hash_launches(options, e));
    print_verdict(options, e);
}

static void print_times(const ht_options *options, const entry *entries, int count) {
    ht_contestant timed[HT_OPTIONS_MAX_KERNELS];
    for (int i = 0; i < count; i++)
        timed[i] = (ht_contestant){
            .name = entries[i].kernel->name, .launch = launch, .context = &entries[i]};
    ht_timing_run(&options->timing, timed, count);

    const double flops = 2.0 * options->m * options->n * options->k;
    printf("%-18s %9s %7s %8s %9s\n", "kernel", "us", "spread", "TFLOP/s", "vs cuBLAS");
    for (int i = 0; i < count; i++) {
        char ratio[16] = "-";
        for (int j = 0; j < count; j++)
            if (entries[j].kernel == ht_catalog_baseline(entries[i].kernel->type))
                snprintf(ratio, sizeof ratio, "%.3fx", timed[j].median_us / timed[i].median_us);
        printf("%-18s %9.1f %6.1f%% %8.1f %9s", timed[i].name, timed[i].median_us,
               timed[i].spread_pct, flops / timed[i].median_us / 1e6, ratio);
        print_verdict(options, &entries[i]);
    }
}

int main(int argc, char **argv) {
    const ht_options options = ht_options_parse(argc, argv);
    const struct cudaDeviceProp gpu = ht_require_hopper();
    printf("%s, %d SMs; m = %d, n = %d, k = %d\n", gpu.name, gpu.multiProcessorCount, options.m,
           options.n, options.k);

    ht_problem problems[HT_GEMM_TYPE_COUNT] = {0};
    entry entries[HT_OPTIONS_MAX_KERNELS];
    const int count = options.kernel_count;
    for (int i = 0; i < count; i++)
        entries[i] = prepare(&options, options.kernels[i], &problems[options.kernels[i]->type]);

    if (options.hash || options.timing.rounds == 0)
        for (int i = 0; i < count; i++)
            print_untimed(&options, &entries[i]);
    else
        print_times(&options, entries, count);

    bool all_right = true;
    for (int i = 0; i < count; i++)
        all_right &= entries[i].verdict.right;
    for (int type = 0; type < HT_GEMM_TYPE_COUNT; type++)
        ht_problem_destroy(&problems[type]);
    return all_right ? 0 : HT_EXIT_FAILED;
}
