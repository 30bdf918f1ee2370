// Protocols that no recording has, as synthetic traces of one CTA.
//
// A script lists events in the order of time, separated by semicolons: WARP SITE BARRIER VALUE, and
// for an arrival its lanes if not 1. A site is a letter below. Capitals leave the warp stuck there.
#include "format/check.h"
#include "format/sample.h"

#include <ctype.h>
#include <stdio.h>

#include "faults/faults.h"

enum {
    WARPS = 3,
    MOST_EVENTS = 40,
};

static const char LETTERS[] = "ivxlwayds";
static ht_site sites[] = {
    {.kind = HT_SITE_MBARRIER_INIT, .flags = HT_SITE_PROBED},
    {.kind = HT_SITE_MBARRIER_WAIT, .flags = HT_SITE_PROBED}, // a producer's
    {.kind = HT_SITE_MBARRIER_ARRIVE, .flags = HT_SITE_PROBED | HT_SITE_EXPECTS_TX},
    {.kind = HT_SITE_TMA_LOAD, .flags = HT_SITE_PROBED},
    {.kind = HT_SITE_MBARRIER_WAIT, .flags = HT_SITE_PROBED},
    {.kind = HT_SITE_MBARRIER_ARRIVE, .flags = HT_SITE_PROBED},
    {.kind = HT_SITE_MBARRIER_ARRIVE, .flags = HT_SITE_PROBED | HT_SITE_EXPECTS_TX},
    {.kind = HT_SITE_MBARRIER_ARRIVE, .flags = HT_SITE_PROBED, .sass = "SYNCS.ARRIVE.OPTOUT"},
    {.kind = HT_SITE_MBARRIER_EXPECT, .sass = "STAS"}, // only where the script starts with "stas;"
};

static void write_script(const char *script) {
    ht_event events[WARPS][MOST_EVENTS];
    ht_warp warps[WARPS];
    for (int i = 0; i < WARPS; i++)
        warps[i] = (ht_warp){.warp = (uint16_t)i, .flags = HT_WARP_STARTED | HT_WARP_EXITED};
    ht_launch launch = sample_launch(1, 1, WARPS, 0);
    launch.detail = HT_DETAIL_FULL;
    uint64_t now = 0;
    for (const char *at = script; at; at = strchr(at, ';'), at += at != NULL) {
        unsigned warp, barrier, value, lanes = 1;
        char letter;
        // NOLINTNEXTLINE(cert-err34-c)
        if (sscanf(at, "%u %c %u %u %u", &warp, &letter, &barrier, &value, &lanes) < 4)
            continue;
        ht_event *event = &events[warp][warps[warp].event_count++];
        now += 1000;
        *event = (ht_event){now,
                            now,
                            1024 + 8 * barrier,
                            (uint16_t)(strchr(LETTERS, tolower(letter)) - LETTERS),
                            HT_EVENT_HAS_VALUE,
                            value,
                            .lanes = (uint16_t)lanes};
        if (isupper(letter)) {
            event->flags |= HT_EVENT_UNFINISHED;
            warps[warp].flags = HT_WARP_STARTED;
            launch.flags = HT_LAUNCH_UNFINISHED | HT_LAUNCH_STUCK;
        }
    }
    ht_writer *writer = sample_open("synthetic.htrace", 7);
    ht_kernel kernel = {"synthetic", .sites = sites,
                        .site_count = HT_COUNT(sites) - !strstr(script, "stas;")};
    launch.kernel = ht_writer_kernel(writer, &kernel);
    ht_writer_launch_begin(writer, &launch);
    for (int i = 0; i < WARPS; i++)
        ht_writer_warp(writer, &warps[i], events[i]);
    ht_writer_launch_end(writer);
    sample_close(writer);
}

static void expect(const char *kind, const char *script) {
    write_script(script);
    ht_trace *trace = sample_read("synthetic.htrace");
    ht_faults faults;
    assert_true(ht_faults_find(&faults, trace, NULL, NULL));
    const char *found = faults.count ? ht_fault_kind_name(faults.items->kind) : "none";
    if (faults.count > 1 || strcmp(found, kind) != 0)
        fail_msg("%s, not %s: %s", found, kind, faults.count ? faults.items->explanation : script);
    ht_faults_free(&faults);
    ht_trace_close(trace);
}

// Barrier 0 is full and barrier 1 is empty.
#define RING(releases) "0 i 0 1; 0 i 1 " #releases ";"
#define FILL(parity) "0 v 1 " #parity "; 0 x 0 64; 0 l 0 64;"
#define TAKE(warp, parity) #warp " w 0 " #parity ";" #warp " a 1 1;"

static void unusual_protocols_are_no_mistakes(void **state) {
    (void)state;
    // The loads come before their expect_tx.
    expect("none",
           RING(1) "0 v 1 1; 0 l 0 64; 0 x 0 64;" TAKE(1, 0) "0 v 1 0; 0 l 0 64; 0 x 0 64;");
    // Two consumers take turns, so each always asks for the same parity.
    expect("none", RING(1) FILL(1) TAKE(1, 0) FILL(0) TAKE(2, 1) FILL(1) TAKE(1, 0));
    // The halves of a warp wait and release separately.
    expect("none", RING(32) FILL(1) "1 w 0 0; 1 a 1 1 16; 1 w 0 0; 1 a 1 1 16;" FILL(0));
    // A consumer releases a stage that it skips, without waiting for it.
    expect("none", RING(2) FILL(1) TAKE(1, 0) TAKE(2, 0) FILL(0) "2 a 1 1;" TAKE(1, 1) FILL(1));
    // A one-time signal is asked again before each load.
    expect("none", RING(1) "0 i 2 1; 2 a 2 1; 0 v 1 1; 0 w 2 0; 0 x 0 64; 0 l 0 64;" TAKE(
                       1, 0) "0 v 1 0; 0 w 2 0; 0 x 0 64; 0 l 0 64;");
    // The bytes come from st.async; an arrival lowers the count.
    expect("none", "stas;" RING(1) "0 x 0 64;" TAKE(1, 0) "0 v 1 0; 0 x 0 64;" TAKE(1, 1));
    expect("none", RING(2) FILL(1) TAKE(1, 0) "2 d 1 1;" FILL(0) TAKE(1, 1) FILL(1));
}

static void mistakes_are_named(void **state) {
    (void)state;
    expect("excess_arrival", RING(4) FILL(1) "1 w 0 0; 1 a 1 1 32;");
    expect("excess_arrival", RING(1) "0 x 0 32; 0 l 0 32; 0 y 0 32; 0 l 0 32;");
    expect("excess_arrival", RING(2) FILL(1) TAKE(1, 0) "1 a 1 1;" TAKE(2, 0));
    expect("excess_bytes", RING(1) FILL(1) "0 l 0 64;" TAKE(1, 0));
    // Only the consumer keeps its parity.
    expect("wrong_parity", RING(1) FILL(1) TAKE(1, 0) TAKE(1, 0) FILL(0));
    expect("wrong_parity", RING(1) FILL(1) TAKE(1, 0) FILL(0) "1 W 0 0;");
    // The producer both primes and starts at parity 1.
    expect("wrong_parity", RING(1) "1 a 1 1; 0 V 1 1; 1 W 0 0;");
    // Nobody ever releases; the consumer exits early; the producer never starts.
    expect("missing_arrival", RING(1) FILL(1) "1 w 0 0; 0 V 1 0; 1 W 0 1;");
    expect("partner_exited", RING(1) FILL(1) TAKE(1, 0) FILL(0) "0 V 1 1;");
    expect("partner_exited", RING(1) "1 W 0 0;");
    // One of two consumers exits at once; but the count may just be too high.
    expect("partner_exited", RING(2) FILL(1) TAKE(1, 0) "0 V 1 0; 1 W 0 1;");
    expect("missing_arrival", RING(3) FILL(1) TAKE(1, 0) "0 V 1 0; 1 W 0 1;");
    expect("early_refill", RING(1) "0 x 0 64; 0 l 0 64; 0 x 0 64; 0 l 0 64; 1 W 0 0;");
}

static void what_is_not_recorded_is_not_blamed(void **state) {
    (void)state;
    expect("missing_bytes", RING(1) "0 x 0 64; 1 W 0 0;");
    expect("unknown", "stas;" RING(1) "0 x 0 64; 1 W 0 0;");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unusual_protocols_are_no_mistakes),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(what_is_not_recorded_is_not_blamed),
    };
    return cmocka_run_group_tests(tests, sample_enter_directory, sample_leave_directory);
}
