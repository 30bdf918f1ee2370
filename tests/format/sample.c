#include "sample.h"

#include "check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const ht_process sample_process = {.pid = 7,
                                   .parent_pid = 6,
                                   .rank = -1,
                                   .host = "node",
                                   .command = "./synthetic --size 4",
                                   .tool_version = "0.0.1",
                                   .start_ns = 1700000000000000000};

const ht_device sample_device = {.ordinal = 1,
                                 .name = "Synthetic",
                                 .uuid = "GPU-0",
                                 .compute_major = 9,
                                 .sm_count = 132,
                                 .ctas_per_sm = 32};

static ht_frame frames[] = {{0, 12}, {0, 61}};
static ht_source_line lines[] = {{61, "wait(full[stage]);"}};
static ht_source_file files[] = {{"/src/gemm.cu", lines, HT_COUNT(lines)}};
static ht_site sites[] = {
    {.offset = 16,
     .kind = HT_SITE_MBARRIER_WAIT,
     .sass = "SYNCS",
     .frames = frames,
     .frame_count = 2},
    {.offset = 32,
     .kind = HT_SITE_WGMMA_COMMIT,
     .sass = "HGMMA",
     .label = "64x256x16",
     .flops = 1ULL << 40},
    {.offset = 48, .kind = HT_SITE_WGMMA_WAIT, .argument = 1, .sass = "WARPGROUP.DEPBAR"},
    {.offset = 64, .kind = HT_SITE_MBARRIER_ARRIVE, .argument = HT_NO_ARGUMENT, .sass = "SYNCS"},
};
const ht_kernel sample_kernel = {.name = "_Z4gemmv",
                                 .registers = 168,
                                 .sites = sites,
                                 .site_count = HT_COUNT(sites),
                                 .files = files,
                                 .file_count = HT_COUNT(files)};

int sample_enter_directory(void **state) {
    static char directory[] = HT_BINARY_DIR "/tests/scratch-XXXXXX";
    *state = directory;
    return mkdtemp(directory) ? chdir(directory) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int sample_leave_directory(void **state) {
    return nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

ht_writer *sample_open(const char *path, uint32_t pid) {
    ht_process process = sample_process;
    process.pid = pid;
    ht_writer *writer = ht_writer_open(path, &process, NULL);
    assert_non_null(writer);
    ht_writer_device(writer, &sample_device);
    assert_int_equal(ht_writer_kernel(writer, &sample_kernel), 0);
    return writer;
}

ht_launch sample_launch(uint64_t correlation, uint32_t ctas, uint32_t warps, uint32_t events) {
    return (ht_launch){.correlation = correlation,
                       .device = sample_device.ordinal,
                       .ordinal = events,
                       .host_ns = correlation * 1000,
                       .grid = {ctas, 1, 1},
                       .block = {32 * warps, 1, 1},
                       .cluster = {1, 1, 1},
                       .available_sms = sample_device.sm_count};
}

static uint64_t noise(uint64_t *state, uint64_t range) {
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (*state >> 33) % range;
}

// A consumer on a ring of four stages, with tens of cycles of jitter and a rare long stall.
static ht_warp make_warp(const ht_launch *launch, uint32_t cta, uint16_t index, ht_event *events) {
    uint64_t state = launch->correlation << 40 | (uint64_t)cta << 8 | index;
    uint64_t now = (1ULL << 44) + noise(&state, 200000000);
    ht_warp warp = {.cta = cta,
                    .warp = index,
                    .sm = (uint16_t)(cta % 132),
                    .flags = HT_WARP_STARTED | HT_WARP_EXITED,
                    .event_count = (uint32_t)launch->ordinal,
                    .entry_clock = now,
                    .entry_timer = sample_process.start_ns + cta,
                    .records = launch->ordinal + 2,
                    .lost_records = 2};
    static const uint64_t durations[] = {90, 700, 22, 0}, jitters[] = {130, 100, 4, 1};
    for (uint32_t i = 0; i < warp.event_count; i++) {
        uint16_t site = i % 4;
        uint64_t begin = now + 12;
        now = begin + durations[site] + noise(&state, jitters[site]);
        now += site == 0 && noise(&state, 500) == 0 ? 1ULL << 33 : 0;
        uint32_t operand = site % 3 ? 0 : (site << 24) + 0x38000 + i / 4 % 4 * 8;
        events[i] =
            (ht_event){begin, now, operand, site, .flags = site ? 0 : HT_EVENT_BEGIN_DERIVED};
    }
    warp.exit_clock = now;
    warp.exit_timer = warp.entry_timer + 5;
    return warp;
}

void sample_write_launch(ht_writer *writer, ht_launch launch) {
    ht_event *events = ht_must(calloc(launch.ordinal + 1, sizeof *events));
    ht_writer_launch_begin(writer, &launch);
    for (uint32_t cta = 0; cta < launch.grid[0]; cta++)
        for (uint32_t index = 0; index < launch.block[0] / 32; index++) {
            ht_warp warp = make_warp(&launch, cta, (uint16_t)index, events);
            ht_writer_warp(writer, &warp, events);
        }
    ht_writer_launch_end(writer);
    free(events);
}

void sample_close(ht_writer *writer) {
    assert_true(ht_writer_close(writer, NULL));
}

ht_trace *sample_read(const char *path) {
    ht_error error;
    ht_trace *trace = ht_trace_open(&path, 1, &error);
    if (!trace)
        fail_msg("%s", error.message);
    return ht_must(trace);
}

void sample_check_warps(ht_trace *trace, const ht_traced_launch *launch, size_t first,
                        size_t count) {
    const ht_warp *warps = ht_trace_warps(trace, launch, NULL);
    size_t each = launch->launch.ordinal;
    ht_event *events = ht_must(calloc((count + 1) * each + 1, sizeof *events));
    ht_event *expected = events + count * each;
    assert_true(ht_trace_events(trace, launch, first, count, events, NULL));
    for (size_t i = 0; i < count; i++) {
        const ht_warp *found = &warps[first + i];
        ht_warp warp = make_warp(&launch->launch, found->cta, found->warp, expected);
        assert_memory_equal(found, &warp, sizeof warp);
        assert_true(memcmp(events + i * each, expected, each * sizeof *events) == 0);
    }
    free(events);
}

size_t sample_check(ht_trace *trace) {
    size_t total = 0;
    for (size_t i = 0; i < trace->launch_count; i++) {
        const ht_traced_launch *launch = &trace->launches[i];
        assert_non_null(ht_trace_warps(trace, launch, NULL));
        uint32_t per_cta = launch->launch.block[0] / 32;
        assert_int_equal(launch->id, i + 1);
        assert_int_equal(launch->warp_count % per_cta, 0);
        assert_int_equal(launch->event_count, launch->warp_count * launch->launch.ordinal);
        assert_int_equal(launch->lost_records, launch->warp_count * 2);
        if (launch->complete)
            assert_int_equal(launch->warp_count, launch->launch.grid[0] * per_cta);
        else
            assert_false(trace->complete || launch->part->complete);
        assert_string_equal(launch->kernel->name, sample_kernel.name);
        sample_check_warps(trace, launch, 0, launch->warp_count);
        total += launch->warp_count;
    }
    assert_int_equal(trace->complete, trace->damage == NULL);
    return total;
}
