// What is written is read back. All traces here are synthetic.
#include "check.h"
#include "sample.h"

#include "format/events.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void summaries_survive(void **state) {
    (void)state;
    ht_writer *writer = sample_open("a.htrace", 7);
    ht_writer_note(writer, &(ht_note){HT_NOTE_UNTRACED, "other", "it recurses"});
    ht_writer_note(writer, &(ht_note){HT_NOTE_PROBLEM, NULL, "\xff\n"});
    ht_writer_metrics(writer, (ht_metric[]){{9, "z", -0.5}, {5, "x", 1}, {9, "a", 1e300}}, 3);
    ht_launch written = sample_launch(9, 2, 4, 10);
    written.graph_node = 3;
    written.dynamic_shared_bytes = 227 << 10;
    sample_write_launch(writer, written);
    sample_close(writer);

    ht_trace *trace = sample_read("a.htrace");
    assert_true(trace->complete);
    assert_int_equal(sample_check(trace), 8);
    const ht_part *part = trace->parts;
    assert_int_equal(part->process.rank, -1);
    assert_int_equal(part->process.start_ns, sample_process.start_ns);
    assert_string_equal(part->process.command, sample_process.command);
    assert_int_equal(part->note_count, 2);
    assert_string_equal(part->notes[0].subject, "other");
    assert_null(part->notes[1].subject);
    assert_string_equal(part->notes[1].text, "\xff\n");
    const ht_traced_launch *launch = trace->launches;
    assert_memory_equal(&launch->launch, &written, offsetof(ht_launch, ctas_per_sm));
    assert_string_equal(launch->device->name, sample_device.name);
    assert_int_equal(launch->device->ctas_per_sm, 32);
    assert_int_equal(launch->metric_count, 2);
    assert_string_equal(launch->metrics[0].name, "z");
    assert_true(launch->metrics[0].value == -0.5 && launch->metrics[1].value == 1e300);
    const ht_site *sites = launch->kernel->sites;
    assert_null(sites[0].label);
    assert_int_equal(sites[0].frames[1].line, 61);
    assert_int_equal(sites[1].flops, 1ULL << 40);
    assert_int_equal(sites[3].argument, HT_NO_ARGUMENT);
    assert_string_equal(launch->kernel->files[0].lines[0].text, "wait(full[stage]);");
    ht_trace_close(trace);
}

static void launches_of_any_shape_survive(void **state) {
    (void)state;
    ht_writer *writer = sample_open("a.htrace", 7);
    sample_write_launch(writer, sample_launch(4, 2, 2, 150000)); // warps longer than a chunk
    sample_write_launch(writer, sample_launch(3, 100000, 1, 3));
    sample_write_launch(writer, sample_launch(2, 3000, 32, 0));
    sample_write_launch(writer, sample_launch(1, 2, 1, HT_LIMIT_CHUNK_ITEMS));
    sample_close(writer);
    ht_trace *trace = sample_read("a.htrace");
    assert_int_equal(sample_check(trace), 4 + 100000 + 96000 + 2);
    assert_true(trace->complete);
    assert_int_equal(trace->launches[0].launch.correlation, 1);
    ht_trace_close(trace);
}

static void any_values_survive_the_event_coding(void **state) {
    (void)state;
    ht_event events[3000], decoded[HT_COUNT(events)];
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; i < HT_COUNT(events); i++) {
        uint64_t bits = (uint64_t)jrand48(seed) << 32 ^ (uint64_t)jrand48(seed);
        events[i] = (ht_event){bits >> i % 64, bits << i % 61, (uint32_t)bits >> i % 32,
                               (uint16_t)(bits >> 20), .flags = (uint16_t)(bits >> 40)};
        events[i].value = i % 2 ? (uint32_t)(bits >> 7) : 0;
        events[i].lanes = i % 3 ? 0 : (uint16_t)(bits >> 13);
        events[i].ranks = i % 5 ? 0 : (uint16_t)(bits >> 29);
    }
    ht_event_encoder encoder = {0};
    for (size_t i = 0; i < HT_COUNT(events); i += 300)
        ht_events_add(&encoder, events + i, 300);
    ht_buffer payload = {0};
    ht_events_flush(&encoder, &payload);
    ht_cursor in = ht_cursor_over(payload.data, payload.size);
    for (size_t first = 0; first < HT_COUNT(events); first += 299) {
        assert_true(ht_events_decode(in, first, HT_COUNT(events) - first, decoded));
        assert_memory_equal(decoded, events + first, sizeof events - first * sizeof *events);
    }
    assert_false(ht_events_decode(in, 1, HT_COUNT(events), decoded));
    ht_buffer_free(&payload);
    ht_events_free(&encoder);
}

static void an_event_with_no_value_pays_nothing_for_one(void **state) {
    (void)state;
    static const uint8_t stored[] = {4, 1, 2, 1, 0, 2, 5 << 3 | 2, 16, 1, 6, 0};
    ht_event_encoder encoder = {0};
    ht_buffer payload = {0};
    ht_events_add(&encoder, &(ht_event){.begin = 3, .end = 3, .operand = 8, .site = 5}, 1);
    ht_events_flush(&encoder, &payload);
    assert_int_equal(payload.size, sizeof stored);
    assert_memory_equal(payload.data, stored, sizeof stored);
    ht_buffer_free(&payload);
    ht_events_free(&encoder);
}

static void *read_scattered_warps(void *opaque) {
    ht_trace *trace = opaque;
    for (size_t i = 0; i < 200; i++)
        sample_check_warps(trace, trace->launches, i * 131 % 450, 1 + i % 30);
    return NULL;
}

static void any_run_of_warps_can_be_read_from_several_threads(void **state) {
    (void)state;
    ht_writer *writer = sample_open("a.htrace", 7);
    sample_write_launch(writer, sample_launch(1, 40, 12, 300));
    sample_close(writer);
    ht_trace *trace = sample_read("a.htrace");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, read_scattered_warps, trace), 0);
    read_scattered_warps(trace);
    pthread_join(thread, NULL);
    ht_trace_release(trace, trace->launches);
    assert_int_equal(sample_check(trace), 480);
    assert_false(ht_trace_events(trace, trace->launches, 480, 1, NULL, NULL));
    ht_trace_close(trace);
}

static void an_event_takes_under_two_bytes(void **state) {
    (void)state;
    ht_writer *writer = sample_open("a.htrace", 7);
    sample_write_launch(writer, sample_launch(1, 32, 12, 1000));
    sample_close(writer);
    struct stat status;
    assert_int_equal(stat("a.htrace", &status), 0);
    assert_in_range(status.st_size, 1, 2 * 32 * 12 * 1000);
}

static ht_activity run(const char *name, uint64_t shape, uint64_t start, uint64_t duration) {
    return (ht_activity){.name = name,
                         .size_or_shape = shape,
                         .start_ns = start,
                         .end_ns = start + duration,
                         .correlation = 1000000 + start};
}

static void launches_are_compared_with_the_nearest_of_their_shape(void **state) {
    (void)state;
    ht_activity before[40], traced[2] = {run("k", 5, 2001, 130), run("k", 6, 900, 70)};
    for (uint64_t i = 0; i < 20; i++) {
        before[i] = run("k", 5, 100 * (i + 1), i < 11 ? 999 : 100 + i);
        before[20 + i] = i % 2 ? run("other", 5, 2002 + i, 1) : run("k", 4, 2002 + i, 1);
    }
    before[39] = run("k", 5, 2002, 1);
    before[39].flags = HT_ACTIVITY_TRACED; // its records were never written
    ht_writer *writer = sample_open("a.htrace", 7);
    ht_writer_activities(writer, before, HT_COUNT(before));
    for (uint32_t node = 0; node < 2; node++) {
        ht_launch launch = sample_launch(8, 1, 1, 0);
        traced[node].correlation = 8;
        traced[node].graph_node = launch.graph_node = node + 1;
        traced[node].flags = HT_ACTIVITY_TRACED;
        ht_writer_activities(writer, &traced[0], node == 0);
        sample_write_launch(writer, launch);
        ht_writer_activities(writer, &traced[1], node == 1);
    }
    sample_close(writer);

    ht_trace *trace = sample_read("a.htrace");
    const ht_traced_launch *alone = &trace->launches[0], *compared = &trace->launches[1];
    assert_int_equal(alone->launch.graph_node, 2);
    assert_int_equal(alone->duration_ns, 70);
    assert_int_equal(alone->untraced_count, 0);
    assert_int_equal(compared->start_ns, 2001);
    assert_int_equal(compared->duration_ns, 130);
    assert_int_equal(compared->untraced_count, 9);
    assert_int_equal(compared->untraced_min_ns, 111);
    assert_int_equal(compared->untraced_median_ns, 115);
    assert_int_equal(compared->untraced_max_ns, 119);
    ht_trace_close(trace);
}

static void a_shape_is_its_last_record_and_takes_in_those_merged_with_it(void **state) {
    (void)state;
    ht_writer *writer = sample_open("a.htrace", 7);
    ht_python_frame frames[] = {{"linear.py", "forward", 134, 0}, {"model.py", "step", 18, 1}};
    ht_shape shapes[] = {
        {.id = 8, .name = "k", .launches = 1},
        {.id = 4, .name = "k", .same_as = 8},
        {.id = 2, .name = "other", .not_counted = "no"},
        {.id = 8, .name = "k", .launches = 3, .counted = 55, .origin = {"a/b", frames, 2, NULL}},
    };
    ht_writer_shapes(writer, shapes, HT_COUNT(shapes));
    ht_writer_metrics(writer, &(ht_metric){55, "bytes", 9}, 1);
    ht_activity counted = run("k", 4, 100, 30);
    counted.correlation = 55;
    counted.flags = HT_ACTIVITY_COUNTED;
    ht_writer_activities(writer, &counted, 1);
    ht_period periods[] = {{HT_PERIOD_STALL, 50, 70},
                           {HT_PERIOD_WINDOW, 0, 99},
                           {HT_PERIOD_STALL, 10, 20},
                           {HT_PERIOD_STALL, 15, 30}};
    ht_writer_periods(writer, periods, HT_COUNT(periods));
    sample_close(writer);

    ht_trace *trace = sample_read("a.htrace");
    const ht_part *part = trace->parts;
    const ht_shape *shape = ht_must((void *)ht_part_shape(part, 8));
    assert_int_equal(part->shape_count, 2);
    assert_null(ht_part_shape(part, 4));
    assert_int_equal(shape->launches, 3);
    assert_string_equal(shape->origin.nvtx, "a/b");
    assert_string_equal(shape->origin.python[1].file, "model.py");
    assert_int_equal(shape->metric_count, 1);
    assert_int_equal(shape->counted_ns, 30);
    const ht_activity *found;
    size_t count;
    assert_true(ht_trace_activities(trace, part, &found, &count, NULL));
    assert_int_equal(found->size_or_shape, 8);
    assert_int_equal(part->window_count, 1);
    assert_int_equal(part->stall_count, 2);
    assert_int_equal(part->stalls[0].end_ns, 30);
    ht_trace_close(trace);
}

static void a_long_timeline_comes_back_in_order(void **state) {
    (void)state;
    const size_t count = 150000;
    ht_activity *written = ht_must(calloc(count, sizeof *written));
    for (size_t i = 0; i < count; i++) {
        written[i] = run(i % 3 ? "k" : "range", i % 7, 10 * (count - i), 5);
        written[i].kind = i % 3 ? HT_ACTIVITY_KERNEL : HT_ACTIVITY_RANGE;
        written[i].domain = i % 3 ? NULL : "domain";
    }
    ht_writer *writer = sample_open("a.htrace", 7);
    ht_writer_activities(writer, written, count);
    sample_close(writer);
    ht_trace *trace = sample_read("a.htrace");
    const ht_activity *found;
    size_t found_count;
    assert_true(ht_trace_activities(trace, trace->parts, &found, &found_count, NULL));
    assert_int_equal(found_count, count);
    for (size_t i = 0; i < count; i++) {
        const ht_activity *expected = &written[count - 1 - i];
        assert_int_equal(found[i].correlation, expected->correlation);
        assert_int_equal(found[i].size_or_shape, expected->size_or_shape);
        assert_string_equal(found[i].name, expected->name);
        assert_int_equal(!found[i].domain, !expected->domain);
        assert_ptr_equal(found[i].name, found[i % 3].name);
    }
    ht_trace_close(trace);
    free(written);
}

static void parts_join_into_one_timeline(void **state) {
    (void)state;
    const char *parts[] = {"1.htrace", "2.htrace", "empty.htrace"};
    for (uint32_t i = 0; i < 2; i++) {
        ht_writer *writer = sample_open(parts[i], 100 + i);
        sample_write_launch(writer, sample_launch(1 + i, 3, 2, 50));
        sample_write_launch(writer, sample_launch(3 + i, 3, 2, 50));
        sample_close(writer);
    }
    sample_close(sample_open(parts[2], 102));
    assert_int_equal(truncate(parts[2], 0), 0);
    assert_true(ht_trace_join(parts, 3, "all.htrace", NULL));
    ht_trace *traces[] = {sample_read("all.htrace"), ht_trace_open(parts, 2, NULL)};
    for (size_t i = 0; i < HT_COUNT(traces); i++) {
        assert_int_equal(sample_check(traces[i]), 24);
        assert_true(traces[i]->complete);
        for (size_t j = 0; j < 4; j++)
            assert_int_equal(traces[i]->launches[j].part->process.pid, 100 + j % 2);
        ht_trace_close(traces[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(summaries_survive),
        cmocka_unit_test(launches_of_any_shape_survive),
        cmocka_unit_test(any_values_survive_the_event_coding),
        cmocka_unit_test(an_event_with_no_value_pays_nothing_for_one),
        cmocka_unit_test(any_run_of_warps_can_be_read_from_several_threads),
        cmocka_unit_test(an_event_takes_under_two_bytes),
        cmocka_unit_test(launches_are_compared_with_the_nearest_of_their_shape),
        cmocka_unit_test(a_shape_is_its_last_record_and_takes_in_those_merged_with_it),
        cmocka_unit_test(a_long_timeline_comes_back_in_order),
        cmocka_unit_test(parts_join_into_one_timeline),
    };
    return cmocka_run_group_tests(tests, sample_enter_directory, sample_leave_directory);
}
