// Protocols that no recording has, as synthetic traces.
//
// A script lists events in the order of time, separated by semicolons: WARP SITE BARRIER VALUE, and
// for an arrival its lanes if not 1. A site is a letter below. Capitals leave the warp stuck there.
// With "more;" the grid has a second CTA, which has not started. An init with 0 lanes starts odd.
// With "default;" it has the default detail, and so no values. Warps from 8 on are those of a
// second CTA. A wait with 0 lanes lasts a second.
#include "format/check.h"
#include "format/sample.h"

#include <ctype.h>
#include <stdio.h>

#include "faults/faults.h"

enum {
    LEAST_WARPS = 3,
    WARPS = 8,
    MOST_EVENTS = 40,
    SECOND = 2000000000, // cycles
    UNNAMED = 99,        // a wait on this barrier does not say which it is
};

static const char LETTERS[] = "ivxlwaydtcnobmrgs";
static ht_site sites[] = {
    {.kind = HT_SITE_MBARRIER_INIT, .flags = HT_SITE_PROBED},
    {.kind = HT_SITE_MBARRIER_WAIT, .flags = HT_SITE_PROBED}, // a producer's
    {.kind = HT_SITE_MBARRIER_ARRIVE, .flags = HT_SITE_PROBED | HT_SITE_EXPECTS_TX},
    {.kind = HT_SITE_TMA_LOAD, .flags = HT_SITE_PROBED},
    {.kind = HT_SITE_MBARRIER_WAIT, .flags = HT_SITE_PROBED},
    {.kind = HT_SITE_MBARRIER_ARRIVE, .flags = HT_SITE_PROBED},
    {.kind = HT_SITE_MBARRIER_ARRIVE, .flags = HT_SITE_PROBED | HT_SITE_EXPECTS_TX},
    {.kind = HT_SITE_MBARRIER_ARRIVE, .flags = HT_SITE_PROBED, .sass = "SYNCS.ARRIVE.OPTOUT"},
    {.kind = HT_SITE_TMA_STORE, .flags = HT_SITE_PROBED}, // its "barrier" is its buffer
    {.kind = HT_SITE_COPY_COMMIT, .flags = HT_SITE_PROBED},
    {.kind = HT_SITE_COPY_WAIT, .flags = HT_SITE_PROBED, .argument = 0},
    {.kind = HT_SITE_COPY_WAIT, .flags = HT_SITE_PROBED, .argument = 1},
    {.kind = HT_SITE_BARRIER_SYNC, .flags = HT_SITE_PROBED},
    {.kind = HT_SITE_WGMMA_COMMIT, .flags = HT_SITE_PROBED | HT_SITE_A_IN_SHARED, .mma_count = 1},
    {.kind = HT_SITE_SPIN_WAIT, .flags = HT_SITE_PROBED},
    {.kind = HT_SITE_SPIN_WAIT, .flags = HT_SITE_PROBED | HT_SITE_AWAITS_GRID},
    {.kind = HT_SITE_MBARRIER_EXPECT, .sass = "STAS"}, // only where the script starts with "stas;"
};

static void write_script(const char *script) {
    ht_event events[2 * WARPS][MOST_EVENTS];
    ht_warp warps[2 * WARPS];
    for (int i = 0; i < 2 * WARPS; i++)
        warps[i] =
            (ht_warp){i / WARPS,       i % WARPS,      i / WARPS, HT_WARP_STARTED | HT_WARP_EXITED,
                      .exit_clock = 1, .exit_timer = 1};
    ht_launch launch = sample_launch(1, 1, WARPS, 0);
    launch.detail = strstr(script, "default;") ? HT_DETAIL_PIPELINE : HT_DETAIL_FULL;
    launch.grid[0] += strstr(script, "more;") != NULL;
    uint64_t now = 0;
    unsigned count = LEAST_WARPS, ctas = 1;
    for (const char *at = script; at; at = strchr(at, ';'), at += at != NULL) {
        unsigned warp, barrier, value, lanes = 1;
        char letter;
        // NOLINTNEXTLINE(cert-err34-c)
        if (sscanf(at, "%u %c %u %u %u", &warp, &letter, &barrier, &value, &lanes) < 4)
            continue;
        ht_event *event = &events[warp][warps[warp].event_count++];
        now += 1000;
        count = HT_MAX(count, warp % WARPS + 1);
        ctas = HT_MAX(ctas, warp / WARPS + 1);
        *event = (ht_event){now,
                            now,
                            1024 + 8 * barrier,
                            (uint16_t)(strchr(LETTERS, tolower(letter)) - LETTERS),
                            HT_EVENT_HAS_VALUE,
                            value,
                            .lanes = (uint16_t)lanes};
        event->flags |= letter == 'i' && lanes == 0 ? HT_EVENT_STARTS_ODD : 0;
        event->operand = letter == 'w' && barrier == UNNAMED ? 0 : event->operand;
        if (launch.detail != HT_DETAIL_FULL)
            *event = (ht_event){now, now, event->operand, .site = event->site};
        event->end += letter != 'i' && lanes == 0 ? SECOND : 0;
        warps[warp].exit_clock = event->end + 1;
        warps[warp].exit_timer = warps[warp].exit_clock / 2;
        if (isupper(letter)) {
            event->flags |= HT_EVENT_UNFINISHED;
            warps[warp].flags = HT_WARP_STARTED;
            launch.flags = HT_LAUNCH_UNFINISHED | HT_LAUNCH_STUCK;
        }
    }
    launch.block[0] = 32 * count;
    launch.grid[0] += ctas - 1;
    ht_writer *writer = sample_open("synthetic.htrace", 7);
    ht_kernel kernel = {"synthetic", .sites = sites,
                        .site_count = HT_COUNT(sites) - !strstr(script, "stas;")};
    launch.kernel = ht_writer_kernel(writer, &kernel);
    ht_writer_launch_begin(writer, &launch);
    for (unsigned i = 0; i < ctas * WARPS; i++)
        if (i % WARPS < count)
            ht_writer_warp(writer, &warps[i], events[i]);
    ht_writer_launch_end(writer);
    sample_close(writer);
}

// Returns the letter of the site that is blamed.
static char expect(const char *kind, const char *script) {
    write_script(script);
    ht_trace *trace = sample_read("synthetic.htrace");
    ht_faults faults;
    assert_true(ht_faults_find(&faults, trace, NULL, NULL));
    const char *found = faults.count ? ht_fault_kind_name(faults.items->kind) : "none";
    if (faults.count > 1 || strcmp(found, kind) != 0)
        fail_msg("%s, not %s: %s", found, kind, faults.count ? faults.items->explanation : script);
    const ht_site *site = faults.count ? faults.items->site : NULL;
    const char *letter = site ? &LETTERS[site - trace->launches->kernel->sites] : "";
    ht_faults_free(&faults);
    ht_trace_close(trace);
    return *letter;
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
    // A wait does not name its barrier.
    expect("none", RING(1) FILL(1) "1 w 99 0; 1 a 1 1;" FILL(0));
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

static void a_skipped_load_shows_at_the_default_detail(void **state) {
    (void)state;
#define TWO_FILLS "default;" FILL(1) TAKE(1, 0) FILL(0) TAKE(1, 1)
    expect("missing_bytes", TWO_FILLS "0 v 1 1; 0 x 0 64; 0 V 1 0; 1 W 0 0;");
    // Every load was issued; the producer may yet issue it; one fill is no rule.
    expect("unknown", TWO_FILLS FILL(1) "0 V 1 0; 1 W 0 0;");
    expect("unknown", TWO_FILLS "0 v 1 1; 0 x 0 64; 0 R 0 0; 1 W 0 0;");
    expect("unknown", "default;" FILL(1) TAKE(1, 0) "0 v 1 0; 0 x 0 64; 0 V 1 1; 1 W 0 1;");
}

// Unchecked, its second release would pass.
static void a_barrier_that_starts_odd_is_checked(void **state) {
    (void)state;
    expect("none", "0 i 0 1; 0 i 1 1 0;" FILL(0) TAKE(1, 0) FILL(1) TAKE(1, 1));
    expect("excess_arrival", "0 i 0 1; 0 i 1 1 0;" FILL(0) TAKE(1, 0) "1 a 1 1;");
}

static void a_signaller_that_has_left_is_no_wrong_parity(void **state) {
    (void)state;
    expect("partner_exited", RING(1) "1 V 1 0;");
    expect("wrong_parity", RING(1) "0 V 1 0; 1 W 0 0;");
}

#define MULTIPLY(warp) #warp " w 0 0;" #warp " m 0 0;"

static void a_premature_release_is_blamed_rather_than_the_refill(void **state) {
    (void)state;
    assert_int_equal(expect("early_refill", RING(1) FILL(1) MULTIPLY(4) MULTIPLY(5) MULTIPLY(6)
                                                MULTIPLY(7) "4 a 1 1;" FILL(0)),
                     'a');
}

#define REFILL "0 x 0 64; 0 l 0 64;"
#define FILL_AND_SEE(parity) REFILL "0 w 0 " #parity ";"
#define BY_GROUP(event) "4 " event "; 5 " event "; 6 " event "; 7 " event ";"

static void a_stage_that_is_taken_is_in_use_before_its_wgmmas_begin(void **state) {
    (void)state;
#define OVERTAKEN RING(1) REFILL BY_GROUP("w 0 0") REFILL BY_GROUP("m 0 0")
    assert_int_equal(expect("early_refill", OVERTAKEN), 'l');
    // A later wait gives up, which does not undo what was found.
    expect("early_refill", OVERTAKEN BY_GROUP("w 0 1") BY_GROUP("w 0 0"));
    // They have met the loader since, so the WGMMAs may read something else.
    expect("none", RING(1) REFILL BY_GROUP("w 0 0") BY_GROUP("b 0 0") REFILL BY_GROUP("m 0 0"));
}

static void a_lapped_reader_is_named(void **state) {
    (void)state;
#define LAPPED RING(1) FILL_AND_SEE(0) "4 w 0 0;" FILL_AND_SEE(1) FILL_AND_SEE(0)
    assert_int_equal(expect("early_refill", LAPPED "4 W 0 1;"), 'l');
    assert_int_equal(expect("early_refill", LAPPED "4 w 0 1;"), 'l');
    // It has seen every fill; it takes turns with another, and releases what it takes.
    expect("partner_exited", RING(1) FILL_AND_SEE(0) "4 w 0 0; 4 W 0 1;");
    expect("partner_exited",
           RING(1) FILL(1) TAKE(4, 0) FILL(0) TAKE(1, 1) FILL(1) TAKE(1, 0) "4 W 0 1;");
}

static void waits_that_gave_up_are_explained_at_the_default_detail(void **state) {
    (void)state;
#define GO_AHEAD "default; 0 a 2 1; 2 w 2 0; 2 x 0 64; 2 l 0 64; 1 w 0 0;"
    assert_int_equal(expect("partner_exited", GO_AHEAD "10 w 2 0 0;"), 'w');
    expect("partner_exited", GO_AHEAD "10 W 2 0;");
    expect("unknown", TWO_FILLS FILL(1) "0 v 1 0 0; 1 w 0 0 0;");
    // The loader was not at a barrier meanwhile.
    expect("none", TWO_FILLS "1 w 0 0 0; 0 r 0 0 0;");
}

static void bytes_that_leave_no_event_leave_the_rest_checked(void **state) {
    (void)state;
#define SENT "stas;" RING(1) "0 x 0 64;" TAKE(1, 0) "0 v 1 0; 0 x 0 64;"
    expect("excess_arrival", SENT TAKE(1, 1) "1 a 1 1 2;");
    expect("wrong_parity", SENT TAKE(1, 0));
    expect("unknown", SENT "0 V 1 1; 1 W 0 1;");
    write_script(SENT TAKE(1, 1));
    ht_trace *trace = sample_read("synthetic.htrace");
    ht_faults faults;
    assert_true(ht_faults_find(&faults, trace, NULL, NULL));
    assert_int_equal(faults.checked_phases, 4);
    assert_int_equal(faults.phases_of_hidden_bytes, 2);
    assert_int_equal(faults.unchecked_phases, 0);
    ht_faults_free(&faults);
    ht_trace_close(trace);
}

// The report's lines are joined by single spaces.
static void expect_report(const char *path, const char *start, const char *unsaid) {
    char command[4096], text[8192];
    snprintf(command, sizeof command, "'%s/bin/hopper-trace' report %s", HT_BINARY_DIR, path);
    FILE *report = popen(command, "r"); // NOLINT(cert-env33-c)
    size_t size = 0;
    for (int next; (next = fgetc(report)) != EOF && size < sizeof text - 1;)
        if (!isspace(next) || (size && text[size - 1] != ' '))
            text[size++] = (char)(isspace(next) ? ' ' : next);
    text[size] = 0;
    assert_int_equal(pclose(report), 0);
    if (strncmp(text, start, strlen(start)) != 0 || strstr(text, unsaid))
        fail_msg("%s", text);
}

static void no_mistake_is_not_said_of_no_phases(void **state) {
    (void)state;
    write_script("0 b 0 0;");
    expect_report("synthetic.htrace", "Barriers nothing to check", "no mistake");
    write_script(REFILL "1 w 0 0;");
    expect_report("synthetic.htrace", "Barriers not checked", "no mistake");
}

#define STORE(buffer) "0 b 0 0; 0 t " #buffer " 0; 0 c 0 0;"
#define WAIT_FOR_ALL "0 n 0 0;"
#define WAIT_FOR_OLDER "0 o 0 0;"

static void a_buffer_is_reused_only_after_its_store(void **state) {
    (void)state;
    expect("none", STORE(1) WAIT_FOR_ALL STORE(1));
    expect("none", STORE(1) STORE(2) WAIT_FOR_OLDER STORE(1) WAIT_FOR_OLDER STORE(2));
    // An empty group makes the store an older one; one buffer goes to two places.
    expect("none", STORE(1) "0 c 0 0;" WAIT_FOR_OLDER STORE(1));
    expect("none", STORE(1) "0 t 1 0; 0 c 0 0;");
    expect("store_reuse", STORE(1) STORE(2) STORE(1));
    expect("store_reuse", STORE(1) WAIT_FOR_OLDER STORE(1));
}

static void only_a_spin_for_other_ctas_needs_them_resident(void **state) {
    (void)state;
    expect("not_resident", "more; 0 G 0 0;");
    expect("unknown", "0 G 0 0;");
    expect("unknown", "more; 0 R 0 0;");
}

static size_t faults_of_warned_launch(ht_warning_kind kind, uint32_t flags) {
    ht_warning warning = {kind, .text = "It reads a peer."};
    ht_kernel kernel = {"synthetic", .is_checked = true, .warnings = &warning, .warning_count = 1};
    ht_writer *writer = sample_open("failed.htrace", 7);
    ht_launch launch = sample_launch(1, 1, 1, 0);
    launch.kernel = ht_writer_kernel(writer, &kernel);
    launch.flags = flags;
    ht_writer_launch_begin(writer, &launch);
    ht_writer_launch_end(writer);
    sample_close(writer);
    ht_trace *trace = sample_read("failed.htrace");
    ht_faults faults;
    assert_true(ht_faults_find(&faults, trace, NULL, NULL));
    assert_int_equal(faults.warned_count, 1);
    size_t count = faults.count;
    assert_true(!count || faults.items->kind == HT_FAULT_PEER_EXITED);
    ht_faults_free(&faults);
    ht_trace_close(trace);
    return count;
}

static void a_peer_is_blamed_only_for_a_launch_that_failed(void **state) {
    (void)state;
    assert_int_equal(faults_of_warned_launch(HT_WARNING_PEER_EXIT, 0), 0);
    assert_int_equal(faults_of_warned_launch(HT_WARNING_PEER_EXIT, HT_LAUNCH_FAILED), 1);
}

static void the_report_of_a_failed_launch_leads_with_it(void **state) {
    (void)state;
    faults_of_warned_launch(HT_WARNING_PEER_EXIT, HT_LAUNCH_FAILED);
    expect_report(
        "failed.htrace",
        "synthetic has a race in its 1st launch: a peer may have exited Cause SASS offset",
        "No events were recorded");
    assert_int_equal(faults_of_warned_launch(HT_WARNING_MISSING_FENCE, HT_LAUNCH_FAILED), 0);
    expect_report("failed.htrace", "The GPU reported an error while synthetic", "has a race");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unusual_protocols_are_no_mistakes),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(what_is_not_recorded_is_not_blamed),
        cmocka_unit_test(a_skipped_load_shows_at_the_default_detail),
        cmocka_unit_test(a_barrier_that_starts_odd_is_checked),
        cmocka_unit_test(a_signaller_that_has_left_is_no_wrong_parity),
        cmocka_unit_test(a_premature_release_is_blamed_rather_than_the_refill),
        cmocka_unit_test(a_stage_that_is_taken_is_in_use_before_its_wgmmas_begin),
        cmocka_unit_test(a_lapped_reader_is_named),
        cmocka_unit_test(waits_that_gave_up_are_explained_at_the_default_detail),
        cmocka_unit_test(bytes_that_leave_no_event_leave_the_rest_checked),
        cmocka_unit_test(no_mistake_is_not_said_of_no_phases),
        cmocka_unit_test(a_buffer_is_reused_only_after_its_store),
        cmocka_unit_test(only_a_spin_for_other_ctas_needs_them_resident),
        cmocka_unit_test(a_peer_is_blamed_only_for_a_launch_that_failed),
        cmocka_unit_test(the_report_of_a_failed_launch_leads_with_it),
    };
    return cmocka_run_group_tests(tests, sample_enter_directory, sample_leave_directory);
}
