// The mock's GPU: a thread that runs the first item of each stream.
#include "inside.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum {
    GIVE_UP_SECONDS = 20,
};

typedef struct item {
    struct item *next;
    mock_work work;
    CUstream stream;
    uint32_t correlation;
    bool started;
    double deadline;
    uint64_t start;
} item;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static item *queue, **queue_end = &queue;
static atomic_int queued;
atomic_bool mock_faulted;
atomic_int mock_traffic;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static uint32_t step_cycles(void) {
    const char *wanted = getenv("MOCK_STEP_CYCLES");
    return wanted ? (uint32_t)strtoul(wanted, NULL, 10) : 10;
}

static void enter_warp(const mock_work *work, uint32_t slot) {
    const ht_probe_args *args = &work->probes;
    ht_warp_header *header = (ht_warp_header *)args->headers + slot;
    MOCK_REQUIRE(!memcmp(header, &(ht_warp_header){0}, sizeof *header), "a header was not zero");
    uint32_t sm = slot / args->warps_per_cta % MOCK_SMS;
    *header = (ht_warp_header){.entry_clock = 1000, .entry_timer = 5000, .sm_plus_one = sm + 1};
    memset(header->running, 1, sizeof header->running);
    if (slot >= args->ring_count || !(args->sms[0] >> sm & 1))
        return;
    uint32_t *ring = (uint32_t *)(args->rings + (uint64_t)slot * args->ring_bytes);
    uint32_t length = args->ring_bytes / sizeof *ring, cycles = step_cycles();
    for (uint32_t i = 0; i < (uint32_t)work->steps; i++) {
        MOCK_REQUIRE(i >= length || !ring[i], "a ring was not zero");
        ring[i % length] = (1000 + cycles * (i + 1)) << 2 | 1;
    }
}

static void exit_warp(const mock_work *work, uint32_t slot) {
    ht_warp_header *header = (ht_warp_header *)work->probes.headers + slot;
    header->record_bytes = (uint32_t)work->steps * sizeof(uint32_t);
    header->exit_clock = 1010 + step_cycles() * (uint64_t)work->steps;
    header->exit_timer = 6000;
    atomic_thread_fence(memory_order_release);
    memset(header->running, 0, sizeof header->running);
}

static void write_record(const mock_work *work, uint32_t slot) {
    ht_warp_header *header = (ht_warp_header *)work->probes.headers + slot;
    header->sink = (header->sink + 2) | 1;
}

static void each_warp(const mock_work *work, void (*action)(const mock_work *, uint32_t)) {
    if (!work->function->module->code.is_twin || mock_quirk("swap-ignored"))
        return;
    MOCK_REQUIRE(work->probes.warps_per_cta == (work->threads + 31) / 32, "wrong warps_per_cta");
    MOCK_REQUIRE(work->probes.rings % work->probes.ring_bytes == 0, "rings are not aligned");
    for (uint32_t slot = 0; slot < work->ctas * work->probes.warps_per_cta; slot++)
        action(work, slot);
}

static void start_kernel(const mock_work *work) {
    const struct CUmod_st *module = work->function->module;
    mock_job *job = work->job;
    MOCK_REQUIRE(module->code.hash == job->module->code.hash, "another module's kernel ran");
    MOCK_REQUIRE(module->constant == job->constant, "a kernel saw a stale constant");
    MOCK_REQUIRE(!module->code.is_twin ||
                     module->code.variable == (uintptr_t)&job->module->variable,
                 "a twin has a variable of its own");
    job->cache = (int)(work->function->cache ? work->function->cache : work->function[-1].cache);
    job->newer_attribute = work->function->attributes[MOCK_NEWER_ATTRIBUTE];
    job->cluster = (int)work->cluster;
    job->runs++;
    job->twin_runs += module->code.is_twin;
    each_warp(work, enter_warp);
    if (job->faults)
        mock_faulted = true;
    if (job->raises)
        *job->raises = 1;
}

// Returns whether the item is done.
static bool advance(item *running) {
    const mock_work *work = &running->work;
    if (!running->started) {
        running->started = true;
        running->start = mock_timestamp();
        running->deadline = now() + (work->function ? work->job->milliseconds * 1e-3 : 0);
        if (work->function)
            start_kernel(work);
        else
            *work->to = *work->from;
    }
    if (work->function && !mock_faulted) {
        MOCK_REQUIRE(now() < running->deadline + GIVE_UP_SECONDS, "deadlock");
        if (work->job->keeps_writing)
            each_warp(work, write_record);
        if (now() < running->deadline || (work->job->awaits && !*work->job->awaits))
            return false;
        if (work->job->traps)
            mock_faulted = true;
        else
            each_warp(work, exit_warp);
    }
    mock_record(work, running->stream->id, running->correlation, running->start);
    return true;
}

static void *run(void *unused) {
    for (;; usleep(100)) {
        uint64_t blocked_streams = 0;
        pthread_mutex_lock(&lock);
        for (item **link = &queue; *link;) {
            item *head = *link;
            if (blocked_streams >> head->stream->id % 64 & 1 || !advance(head)) {
                blocked_streams |= 1ULL << head->stream->id % 64;
                link = &head->next;
                continue;
            }
            if (!(*link = head->next))
                queue_end = link;
            head->stream->queued--;
            queued--;
            free(head);
        }
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void mock_enqueue(CUstream stream, const mock_work *work) {
    static pthread_t thread;
    item *added = calloc(1, sizeof *added);
    *added = (item){.work = *work, .stream = stream, .correlation = mock_correlation()};
    pthread_mutex_lock(&lock);
    if (!thread)
        pthread_create(&thread, NULL, run, NULL);
    mock_traffic += work->function != NULL;
    stream->queued++;
    queued++;
    *queue_end = added;
    queue_end = &added->next;
    pthread_mutex_unlock(&lock);
}

bool mock_is_idle(void) {
    return !queued;
}

void mock_drain(void) {
    MOCK_REQUIRE(!mock_captures, "the GPU was waited for during a capture");
    while (queued)
        usleep(50);
}
