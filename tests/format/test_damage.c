// Files that are cut, damaged, foreign, newer or too large. All traces here are synthetic.
#include "check.h"
#include "sample.h"

#include "base/file.h"
#include "base/hash.h"
#include "format/chunk.h"
#include "format/schemas.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    SMALL_TRACE_WARPS = 2 * (3 * 2 + 2 * 4),
};

static ht_buffer load(const char *path) {
    ht_buffer bytes = {0};
    assert_true(ht_file_read(path, &bytes, NULL));
    return bytes;
}

static ht_buffer small_trace(void) {
    const char *parts[] = {"1.htrace", "2.htrace"};
    for (uint32_t i = 0; i < 2; i++) {
        ht_writer *writer = sample_open(parts[i], i);
        sample_write_launch(writer, sample_launch(1, 3, 2, 20));
        ht_writer_activities(writer, &(ht_activity){.name = "k", .correlation = 1, .end_ns = 9}, 1);
        ht_writer_metrics(writer, &(ht_metric){1, "m", 2}, 1);
        sample_write_launch(writer, sample_launch(2, 2, 4, 9));
        sample_close(writer);
    }
    assert_true(ht_trace_join(parts, 2, "all.htrace", NULL));
    return load("all.htrace");
}

static void a_cut_at_any_byte_keeps_what_came_before(void **state) {
    (void)state;
    ht_buffer bytes = small_trace();
    size_t previous = 0;
    for (size_t size = 0; size <= bytes.size; size++) {
        ht_trace *trace = ht_trace_open_memory(bytes.data, size, NULL);
        assert_int_equal(trace != NULL, size >= sizeof(ht_file_header));
        if (!trace)
            continue;
        assert_int_equal(trace->complete, size == bytes.size);
        if (size < bytes.size)
            assert_contains(trace->damage, "cut short");
        size_t warps = sample_check(trace);
        assert_in_range(warps, previous, SMALL_TRACE_WARPS);
        previous = warps;
        ht_trace_close(trace);
    }
    assert_int_equal(previous, SMALL_TRACE_WARPS);
    ht_buffer_free(&bytes);
}

// With `size` short of the end the index is gone, so the reader has to find its way by scanning.
static void flip_each_byte(ht_buffer bytes, size_t size) {
    for (size_t at = sizeof(ht_file_header); at < size; at++) {
        bytes.data[at] ^= 1 << at % 8;
        ht_trace *trace = ht_must(ht_trace_open_memory(bytes.data, size, NULL));
        ht_trace_verify(trace);
        bool complete = trace->complete;
        size_t warps = sample_check(trace);
        assert_int_equal(trace->complete, complete);
        assert_true(warps >= (complete ? SMALL_TRACE_WARPS : SMALL_TRACE_WARPS / 2));
        ht_trace_close(trace);
        bytes.data[at] ^= 1 << at % 8;
    }
}

static void a_flipped_bit_never_gives_wrong_data_or_costs_another_part(void **state) {
    (void)state;
    ht_buffer bytes = small_trace();
    flip_each_byte(bytes, bytes.size);
    flip_each_byte(bytes, bytes.size - 1);
    ht_buffer_free(&bytes);
}

static void damage_in_one_launch_costs_only_nearby_ctas(void **state) {
    (void)state;
    ht_writer *writer = sample_open("a.htrace", 7);
    sample_write_launch(writer, sample_launch(1, 5, 4, 20000));
    sample_write_launch(writer, sample_launch(2, 1, 4, 10));
    sample_close(writer);
    ht_buffer bytes = load("a.htrace");
    bytes.data[bytes.size / 2] ^= 1;
    ht_trace *trace = ht_must(ht_trace_open_memory(bytes.data, bytes.size, NULL));
    sample_check_warps(trace, &trace->launches[1], 0, 4);
    assert_true(trace->complete); // so the first launch has not been read
    assert_int_equal(sample_check(trace), 4 * 4 + 4);
    assert_contains(trace->damage, "damaged");
    assert_true(!trace->launches[0].complete && trace->launches[1].complete);
    ht_trace_close(trace);

    assert_true(ht_file_replace("a.htrace", bytes.data, bytes.size, NULL));
    assert_true(ht_trace_join((const char *[]){"a.htrace"}, 1, "joined.htrace", NULL));
    trace = sample_read("joined.htrace");
    assert_false(trace->complete);
    assert_int_equal(sample_check(trace), 4 * 4 + 4);
    ht_trace_close(trace);
    ht_buffer_free(&bytes);
}

static void a_killed_process_is_marked_in_the_joined_trace(void **state) {
    (void)state;
    ht_writer *killed = sample_open("killed.htrace", 41), *fine = sample_open("fine.htrace", 42);
    sample_write_launch(killed, sample_launch(1, 2, 2, 30));
    sample_close(fine);
    assert_true(ht_trace_join((const char *[]){"killed.htrace", "fine.htrace"}, 2, "a", NULL));
    sample_close(killed);
    ht_trace *trace = sample_read("a");
    assert_int_equal(sample_check(trace), 4);
    assert_true(!trace->parts[0].complete && trace->parts[1].complete);
    assert_true(trace->launches[0].complete);
    assert_contains(trace->damage, "process 41");
    ht_trace_close(trace);
}

static void assert_refused(const char *path, const char *cause) {
    ht_error error;
    assert_null(ht_trace_open(&path, 1, &error));
    assert_contains(error.message, path);
    assert_contains(error.message, cause);
}

static void assert_bytes_refused(const void *bytes, size_t size, const char *cause) {
    assert_true(ht_file_replace("bad", bytes, size, NULL));
    assert_refused("bad", cause);
}

static void other_files_are_refused_by_name(void **state) {
    (void)state;
    assert_refused("absent", "No such file");
    assert_refused(".", "directory");
    assert_refused("/dev/zero", "not a trace");
    assert_bytes_refused("", 0, "empty");
    assert_bytes_refused("{}", 2, "not a trace");
    ht_file_header header = {.version = HT_FORMAT_VERSION + 1};
    memcpy(header.magic, HT_FILE_MAGIC, sizeof header.magic);
    assert_bytes_refused(&header, sizeof header, "damaged");
    header.check = (uint32_t)ht_hash(&header, offsetof(ht_file_header, check));
    assert_bytes_refused(&header, sizeof header, "upgrade");
}

static void open_sink(ht_sink *sink, const char *path) {
    ht_sink_open(sink, open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600));
}

static void assert_chunks_refused(ht_chunk_header header, int count) {
    ht_sink sink;
    open_sink(&sink, "huge");
    for (int i = 0; i < count; i++)
        ht_sink_copy(&sink, header, "");
    assert_int_equal(ht_sink_close(&sink), 0);
    assert_refused("huge", "limit");
}

static void sizes_past_the_limits_are_refused_before_unpacking(void **state) {
    (void)state;
    assert_chunks_refused((ht_chunk_header){.type = HT_CHUNK_KERNEL, .size = UINT32_MAX}, 1);
    assert_chunks_refused((ht_chunk_header){.type = HT_CHUNK_NOTE, .size = HT_LIMIT_CHUNK_BYTES},
                          17);
    assert_chunks_refused((ht_chunk_header){.type = HT_CHUNK_WARPS, .count = HT_LIMIT_CHUNK_ITEMS},
                          513);
}

static void later_chunks_and_fields_are_skipped(void **state) {
    (void)state;
    ht_buffer longer = {0}, shorter = {0};
    ht_buffer_append(&longer, "\x06\x01\x00\x02x\x2a\x2a", 7); // a note, and two fields more
    ht_buffer_append(&shorter, "\x01\x07", 2);                 // a process with only a pid
    ht_sink sink;
    open_sink(&sink, "later");
    ht_sink_chunk(&sink, (ht_chunk_header){.type = HT_CHUNK_PROCESS}, &shorter);
    ht_sink_chunk(&sink, (ht_chunk_header){.type = 1000}, &longer);
    ht_sink_chunk(&sink, (ht_chunk_header){.type = HT_CHUNK_NOTE}, &longer);
    ht_sink_chunk(&sink, (ht_chunk_header){.type = HT_CHUNK_PART_END, .first = 3}, NULL);
    assert_int_equal(ht_sink_close(&sink), 0);
    ht_trace *trace = sample_read("later");
    assert_true(trace->complete);
    assert_int_equal(trace->parts[0].process.pid, 7);
    assert_string_equal(trace->parts[0].process.host, "");
    assert_string_equal(trace->parts[0].notes[0].text, "x");
    ht_trace_close(trace);
    ht_buffer_free(&longer);
    ht_buffer_free(&shorter);
}

static void indices_out_of_range_do_not_get_through(void **state) {
    (void)state;
    ht_writer *writer = sample_open("a.htrace", 7);
    ht_launch launch = sample_launch(1, 3, 1, 1);
    ht_writer_launch_begin(writer, &launch);
    ht_writer_warp(writer, &(ht_warp){.cta = 0, .sm = HT_LIMIT_SMS}, NULL);
    ht_writer_warp(writer, &(ht_warp){.cta = 1, .event_count = 1}, &(ht_event){.site = 4});
    ht_writer_warp(writer, &(ht_warp){.cta = 3}, NULL);
    ht_writer_launch_end(writer);
    launch.kernel = 1;
    sample_write_launch(writer, launch);
    sample_close(writer);
    ht_trace *trace = sample_read("a.htrace");
    assert_int_equal(trace->launch_count, 1);
    assert_int_equal(ht_trace_warps(trace, trace->launches, NULL)->cta, 1);
    assert_int_equal(trace->launches->warp_count, 1);
    assert_false(ht_trace_events(trace, trace->launches, 0, 1, &(ht_event){0}, NULL));
    ht_trace_close(trace);
}

static void a_failed_write_is_reported_and_spoils_nothing(void **state) {
    (void)state;
    ht_error error;
    assert_null(ht_writer_open("absent/a", &sample_process, &error));
    assert_contains(error.message, "absent/a");
    assert_null(ht_writer_open("/dev/full", &sample_process, &error));
    assert_contains(error.message, "No space");
    sample_close(sample_open("kept", 7));
    assert_false(ht_trace_join((const char *[]){"absent"}, 1, "kept", &error));
    ht_trace *trace = sample_read("kept");
    assert_int_equal(trace->part_count, 1);
    ht_trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_byte_keeps_what_came_before),
        cmocka_unit_test(a_flipped_bit_never_gives_wrong_data_or_costs_another_part),
        cmocka_unit_test(damage_in_one_launch_costs_only_nearby_ctas),
        cmocka_unit_test(a_killed_process_is_marked_in_the_joined_trace),
        cmocka_unit_test(other_files_are_refused_by_name),
        cmocka_unit_test(sizes_past_the_limits_are_refused_before_unpacking),
        cmocka_unit_test(later_chunks_and_fields_are_skipped),
        cmocka_unit_test(indices_out_of_range_do_not_get_through),
        cmocka_unit_test(a_failed_write_is_reported_and_spoils_nothing),
    };
    return cmocka_run_group_tests(tests, sample_enter_directory, sample_leave_directory);
}
