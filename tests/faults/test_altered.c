// Real recordings, altered: what a trace can lose must never make up a fault, and nonsense must
// never crash the replay.
#include "format/check.h"
#include "format/sample.h"

#include <glob.h>
#include <stdlib.h>

#include "faults/faults.h"

#define RECORDINGS HT_SOURCE_DIR "/tests/recordings/faults/"

enum {
    MOST_CTAS = 4,
};

typedef struct alteration {
    unsigned short random[3];
    uint32_t salt; // the same for all the warps of one copy
    void (*apply)(struct alteration *, const ht_kernel *, ht_warp *, ht_event *);
} alteration;

static uint32_t below(alteration *change, uint32_t limit) {
    return limit ? (uint32_t)nrand48(change->random) % limit : 0;
}

static void write_altered(ht_trace *from, alteration *change) {
    const ht_traced_launch *launch = &from->launches[from->launch_count - 1];
    const ht_warp *warps = ht_trace_warps(from, launch, NULL);
    ht_writer *writer = ht_writer_open("altered.htrace", &launch->part->process, NULL);
    ht_writer_device(writer, launch->device);
    ht_launch copy = launch->launch;
    copy.kernel = ht_writer_kernel(writer, launch->kernel);
    ht_writer_launch_begin(writer, &copy);
    for (size_t i = 0; i < launch->warp_count && warps[i].cta < MOST_CTAS; i++) {
        ht_warp warp = warps[i];
        ht_event *events = ht_must(calloc(warp.event_count + 1, sizeof *events));
        assert_true(ht_trace_events(from, launch, i, 1, events, NULL));
        change->apply(change, launch->kernel, &warp, events);
        ht_writer_warp(writer, &warp, events);
        free(events);
    }
    ht_writer_launch_end(writer);
    sample_close(writer);
}

// With less to go on, a hang may be left unsettled, but not put down to something else. Only where
// a wait with the wrong parity is lost do its consequences stand in for it.
static bool is_compatible(const ht_fault *fault, const ht_faults *truth) {
    return truth->count && (fault->kind == truth->items->kind || fault->kind == HT_FAULT_UNKNOWN ||
                            truth->items->kind == HT_FAULT_WRONG_PARITY);
}

// Returns the phases that were checked.
static uint64_t alter_each(const char *pattern, alteration change, int copies, bool is_loss) {
    glob_t found;
    uint64_t checked = 0;
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        ht_trace *original = sample_read(found.gl_pathv[i]);
        ht_faults truth;
        assert_true(ht_faults_find(&truth, original, NULL, NULL));
        for (int copy = 0; copy < copies; copy++) {
            change.salt = below(&change, INT32_MAX);
            write_altered(original, &change);
            ht_trace *altered = sample_read("altered.htrace");
            ht_faults faults;
            assert_true(ht_faults_find(&faults, altered, NULL, NULL));
            for (size_t k = 0; is_loss && k < faults.count; k++)
                if (!is_compatible(&faults.items[k], &truth))
                    fail_msg("%s: %s", found.gl_pathv[i], faults.items[k].explanation);
            checked += faults.checked_phases;
            ht_faults_free(&faults);
            ht_trace_close(altered);
        }
        ht_faults_free(&truth);
        ht_trace_close(original);
    }
    globfree(&found);
    return checked;
}

static uint64_t alter_losing(void (*apply)(alteration *, const ht_kernel *, ht_warp *,
                                           ht_event *)) {
    return alter_each(RECORDINGS "*.htrace", (alteration){.apply = apply}, 6, true);
}

static void wrap(alteration *change, const ht_kernel *kernel, ht_warp *warp, ht_event *events) {
    uint32_t lost = below(change, warp->event_count / 2), kept = 0;
    for (uint32_t i = 0; i < warp->event_count; i++) {
        bool is_init = kernel->sites[events[i].site].kind == HT_SITE_MBARRIER_INIT;
        if (i < lost && is_init) {
            events[i].begin = events[i].end = warp->entry_clock;
            events[i].flags |= HT_EVENT_SALVAGED;
        }
        if (i >= lost || is_init)
            events[kept++] = events[i];
    }
    warp->event_count = kept;
    warp->lost_records += lost;
}

static void a_wrap_makes_up_no_fault_and_the_replay_recovers(void **state) {
    (void)state;
    assert_true(alter_losing(wrap) > 0);
}

static void skew(alteration *change, const ht_kernel *kernel, ht_warp *warp, ht_event *events) {
    (void)kernel, (void)events;
    warp->entry_timer += (change->salt >> warp->cta * 4) % 16 * 128;
}

static void a_coarse_timer_makes_up_no_fault(void **state) {
    (void)state;
    assert_true(alter_losing(skew) > 0);
}

static void blur(alteration *change, const ht_kernel *kernel, ht_warp *warp, ht_event *events) {
    (void)kernel;
    for (uint32_t i = 0; i < warp->event_count; i++)
        if ((events[i].site + change->salt) % 7 == 0) {
            events[i].flags &= ~HT_EVENT_HAS_VALUE;
            events[i].value = events[i].lanes = events[i].ranks = 0;
        }
}

static void missing_values_make_up_no_fault(void **state) {
    (void)state;
    assert_true(alter_losing(blur) > 0);
}

static void garble(alteration *change, const ht_kernel *kernel, ht_warp *warp, ht_event *events) {
    warp->flags ^= below(change, 8) ? 0 : 1U << below(change, 6);
    warp->lost_records += !below(change, 40);
    warp->event_count -= below(change, 4) ? 0 : below(change, warp->event_count + 1);
    for (uint32_t i = 0; i < warp->event_count; i++) {
        ht_event *event = &events[i];
        switch (below(change, 8 + change->salt % 300)) {
        case 0: event->site = (uint16_t)below(change, kernel->site_count); break;
        case 1: event->operand ^= 1U << below(change, 32); break;
        case 2: event->value ^= 1U << below(change, 32); break;
        case 3: event->flags ^= 1U << below(change, 6); break;
        case 4: event->lanes ^= 1U << below(change, 16); break;
        case 5: event->ranks ^= 1U << below(change, 16); break;
        case 6: event->end += 1ULL << below(change, 64); break;
        default: break;
        }
    }
}

static void nonsense_is_survived(void **state) {
    (void)state;
    assert_true(alter_each(RECORDINGS "{gemm,pair,relay,solo,default}_*.htrace",
                           (alteration){.apply = garble}, 12, false) > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrap_makes_up_no_fault_and_the_replay_recovers),
        cmocka_unit_test(a_coarse_timer_makes_up_no_fault),
        cmocka_unit_test(missing_values_make_up_no_fault),
        cmocka_unit_test(nonsense_is_survived),
    };
    return cmocka_run_group_tests(tests, sample_enter_directory, sample_leave_directory);
}
