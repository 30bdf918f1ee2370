#include "program/timing.h"

#include "program/check.h"

#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct turn {
    cudaEvent_t start, stop;
    float ms;
} turn;

static void take_turn(const ht_timing *timing, const ht_contestant *contestant, turn *taken) {
    HT_CUDA(cudaEventCreate(&taken->start));
    HT_CUDA(cudaEventCreate(&taken->stop));
    if (timing->rest_ms) {
        HT_CUDA(cudaStreamSynchronize(timing->stream));
        usleep(timing->rest_ms * 1000);
    }
    nvtxRangePushA(contestant->name);
    if (timing->rest_ms) // The GPU is idle, and the host's time to launch must not count.
        contestant->launch(contestant->context);
    HT_CUDA(cudaEventRecord(taken->start, timing->stream));
    for (int i = 0; i < timing->launches; i++)
        contestant->launch(contestant->context);
    HT_CUDA(cudaEventRecord(taken->stop, timing->stream));
    nvtxRangePop();
}

static int by_time(const void *left, const void *right) {
    const float a = ((const turn *)left)->ms, b = ((const turn *)right)->ms;
    return (a > b) - (a < b);
}

static void summarize(const ht_timing *timing, turn *turns, ht_contestant *contestant) {
    const int rounds = timing->rounds;
    for (int i = 0; i < rounds; i++) {
        HT_CUDA(cudaEventElapsedTime(&turns[i].ms, turns[i].start, turns[i].stop));
        HT_CUDA(cudaEventDestroy(turns[i].start));
        HT_CUDA(cudaEventDestroy(turns[i].stop));
    }
    qsort(turns, rounds, sizeof *turns, by_time);
    const double median_ms = (turns[(rounds - 1) / 2].ms + turns[rounds / 2].ms) / 2;
    contestant->median_us = median_ms * 1000 / timing->launches;
    contestant->spread_pct = 100 * (turns[rounds * 3 / 4].ms - turns[rounds / 4].ms) / median_ms;
}

static void shuffle(int *order, int count, unsigned *seed) {
    for (int i = 1; i < count; i++) {
        const int j = rand_r(seed) % (i + 1), moved = order[i];
        order[i] = order[j];
        order[j] = moved;
    }
}

void ht_timing_run(const ht_timing *timing, ht_contestant *contestants, int count) {
    const size_t rounds = timing->rounds;
    turn *turns = calloc(count * rounds, sizeof *turns);
    int *order = calloc(count, sizeof *order);
    if (!turns || !order)
        ht_die(HT_EXIT_FAILED, "out of memory; use fewer rounds");
    for (int i = 0; i < count; i++)
        order[i] = i;
    unsigned seed = 1;
    for (size_t round = 0; round < rounds; round++) {
        for (int i = 0; i < count; i++)
            take_turn(timing, &contestants[order[i]], &turns[order[i] * rounds + round]);
        shuffle(order, count, &seed);
    }
    HT_CUDA(cudaStreamSynchronize(timing->stream));
    for (int i = 0; i < count; i++)
        summarize(timing, &turns[i * rounds], &contestants[i]);
    free(order);
    free(turns);
}
