// The invariants, on real recordings, on simulated pipelines, and on events that make no sense.
#include <glob.h>
#include <stdlib.h>

#include "format/check.h"
#include "reports/invariants.h"
#include "reports/simulator.h"

static const char PATH[] = HT_BINARY_DIR "/tests/reports-properties.htrace";

static uint32_t below(uint64_t *state, uint32_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % limit;
}

static uint32_t sometimes(uint64_t *state, uint32_t limit) {
    return below(state, 4) ? 0 : below(state, limit);
}

static void hold_on_recordings(void **state) {
    (void)state;
    glob_t found;
    const char *other = getenv("HT_RECORDINGS");
    const char *pattern = other ? other : HT_SOURCE_DIR "/tests/recordings/{*,*/*}.htrace";
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        print_message("%s\n", found.gl_pathv[i]);
        check_invariants(found.gl_pathv[i], true);
    }
    globfree(&found);
}

static sim_kernel random_pipeline(uint64_t *random) {
    sim_kernel kernel = sim_healthy();
    kernel.cluster = 1 + below(random, 2);
    kernel.sms = 4;
    kernel.ctas = kernel.cluster * (1 + below(random, 6));
    kernel.tiles = 1 + below(random, 4);
    kernel.steps = 1 + below(random, 12);
    kernel.in_flight = below(random, 2);
    kernel.stages = kernel.in_flight + 1 + below(random, 5);
    kernel.consumers = 1 + below(random, 3);
    kernel.ping_pong = kernel.consumers == 2 && below(random, 2);
    kernel.tma_store = below(random, 2);
    kernel.lead_only = below(random, 2);
    kernel.muted = below(random, 2);
    kernel.latency = 500 + below(random, 4000);
    uint32_t *delays[] = {&kernel.compute,       &kernel.producer_delay, &kernel.release_delay,
                          &kernel.handoff_delay, &kernel.peer_delay,     &kernel.spin,
                          &kernel.launch_wait,   &kernel.stray_wait};
    for (size_t i = 0; i < HT_COUNT(delays); i++)
        *delays[i] = sometimes(random, 3000);
    kernel.recorded_sms = sometimes(random, 4);
    kernel.kept_events = sometimes(random, 60);
    return kernel;
}

static void hold_on_simulated_pipelines(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 150; seed++) {
        uint64_t random = seed;
        sim_kernel kernel = random_pipeline(&random);
        assert_true(sim_write(PATH, &kernel, 1, seed, NULL));
        check_invariants(PATH, true);
    }
}

enum {
    NONSENSE_SITES = 2 * HT_SITE_EXIT,
    NONSENSE_EVENTS = 80,
    NONSENSE_CTAS = 6,
    NONSENSE_WARPS = 9
};

static void write_nonsense_warp(ht_writer *writer, ht_warp warp, uint64_t *random) {
    ht_event events[NONSENSE_EVENTS];
    uint64_t now = warp.entry_clock = 1000000 + warp.cta * 9000 + below(random, 500);
    warp.event_count = below(random, 3) ? below(random, NONSENSE_EVENTS) : 0;
    for (ht_event *event = events; event < events + warp.event_count; event++) {
        *event = (ht_event){.operand = 8 * below(random, 8), .site = below(random, NONSENSE_SITES)};
        event->begin = now += sometimes(random, 900);
        event->end = now += sometimes(random, 900);
    }
    warp.exit_clock = now + sometimes(random, 900);
    warp.entry_timer = warp.entry_clock / 2 + sometimes(random, 300);
    warp.exit_timer = warp.exit_clock / 2 + 300;
    warp.flags = HT_WARP_STARTED | (below(random, 40) ? HT_WARP_EXITED : 0);
    warp.records = warp.event_count;
    warp.lost_records = !below(random, 40);
    ht_writer_warp(writer, &warp, events);
}

static void write_nonsense(uint64_t random) {
    ht_site sites[NONSENSE_SITES];
    for (uint32_t i = 0; i < NONSENSE_SITES; i++)
        sites[i] = (ht_site){.offset = 16 * i,
                             .kind = i % HT_SITE_EXIT,
                             .sass = "synthetic",
                             .flags = below(&random, 256),
                             .argument = below(&random, 2),
                             .mma_count = below(&random, 5),
                             .tensor_cycles = below(&random, 600)};
    ht_writer *writer = ht_writer_open(PATH, &(ht_process){.command = "synthetic"}, NULL);
    ht_writer_device(writer, &(ht_device){.name = "synthetic", .sm_count = 3});
    ht_launch launch = {.grid = {NONSENSE_CTAS, 1, 1},
                        .block = {32 * NONSENSE_WARPS, 1, 1},
                        .cluster = {1 + below(&random, 2), 1, 1}};
    launch.kernel = ht_writer_kernel(
        writer, &(ht_kernel){.name = "synthetic", .sites = sites, .site_count = NONSENSE_SITES});
    ht_writer_launch_begin(writer, &launch);
    for (uint32_t cta = 0; cta < NONSENSE_CTAS; cta++) {
        uint16_t sm = below(&random, 4);
        for (uint32_t warp = 0; warp < NONSENSE_WARPS; warp++)
            write_nonsense_warp(writer, (ht_warp){.cta = cta, .warp = warp, .sm = sm}, &random);
    }
    ht_writer_launch_end(writer);
    assert_true(ht_writer_close(writer, NULL));
}

static void hold_on_nonsense(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        write_nonsense(seed);
        check_invariants(PATH, false);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hold_on_simulated_pipelines),
        cmocka_unit_test(hold_on_nonsense),
        cmocka_unit_test(hold_on_recordings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
