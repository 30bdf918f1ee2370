// Marks in real kernels. The patcher runs both of its checks itself.
#include "cubin/scan.h"
#include "patch/sites/marks.h"
#include "patch/support.h"
#include "patch/walk.h"

static ht_arena arena;

static uint32_t mark_count(const ht_kernel *kernel) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        assert_true(!i || kernel->sites[i - 1].offset < kernel->sites[i].offset);
        count += kernel->sites[i].kind == HT_SITE_MARK;
    }
    return count;
}

static const char *first_pipeline(ht_cursor cubin) {
    ht_scan scan;
    assert_true(ht_cubin_scan(cubin.at, size_of(cubin), &arena, &scan, NULL));
    while (!scan.kernels->has_pipeline)
        scan.kernels++;
    return scan.kernels->name;
}

static ht_twin weave(ht_cursor cubin, const ht_patch_options *options, ht_patch_job *job) {
    ht_twin twin;
    assert_true(ht_patch_weave(cubin.at, size_of(cubin), first_pipeline(cubin), options, &arena,
                               job, &twin, NULL));
    return twin;
}

// Six marks, spread evenly over all the places that take one.
static void marks_pass_the_checks_and_decode(void **state) {
    ht_cursor cubin = read_cubin(*state, &arena);
    ht_patch_options options = {.nvdisasm = HT_NVDISASM};
    ht_patch_job job;
    ht_twin plain = weave(cubin, &options, &job), made, twin;

    ht_places all = job.places;
    all.items = NULL;
    all.count = 0;
    for (uint32_t i = 0; i < job.places.count; i++)
        *HT_PUSH(&arena, all.items, all.count) = job.places.items[i];
    for (uint32_t at = 0; at < job.program.count + 2; at++)
        ht_places_add_marks(&all, &job.program, &(ht_marks){{at * 16, at * 16}, 2}, &arena);
    ht_indexes taken = {.items = HT_NEW(&arena, uint32_t, all.count)};
    for (const ht_place *place = all.items; place < all.items + all.count; place++) {
        assert_true(place == all.items || place[-1].last < place->first);
        if (place->site.kind == HT_SITE_MARK)
            taken.items[taken.count++] = place->site.offset;
    }
    for (ht_marks *marks = &options.marks; marks->count < HT_MOST_MARKS; marks->count++)
        marks->offsets[marks->count] = taken.items[marks->count * taken.count / HT_MOST_MARKS];

    assert_true(ht_patch_kernel(cubin.at, size_of(cubin), plain.kernel.name, &options, &arena,
                                &made, NULL));
    if (made.refusal)
        fail_msg("%s", made.refusal);
    assert_int_equal(mark_count(&made.kernel), HT_MOST_MARKS);
    assert_int_equal(made.kernel.site_count, plain.kernel.site_count + HT_MOST_MARKS);
    assert_int_equal(made.kernel.registers, plain.kernel.registers);
    ht_buffer file = {0};
    ht_twin_encode(&made, &file);
    assert_true(ht_twin_decode(file.data, file.size, &arena, &twin, NULL));
    ht_buffer_free(&file);
    weave(cubin, &options, &job);
    for (unsigned seed = 1; seed <= 30; seed++) {
        const char *problem = walk_and_decode(&job, &twin, seed, &arena);
        if (problem)
            fail_msg("walk %u: %s", seed, problem);
    }
    ht_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(marks_pass_the_checks_and_decode, "solo_styles"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
