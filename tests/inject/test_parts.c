// The library's parts that need no driver.
#include "scenario.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/map.h"
#include "inject/device/buffer_pool.h"
#include "inject/host/spawn.h"
#include "inject/kernels/cache.h"

static const uint64_t MEBIBYTE = 1 << 20;

TEST(the_map_agrees_with_an_array) {
    uint64_t expected[500] = {0};
    ht_map map = {0};
    unsigned seed = 1;
    for (uint64_t step = 1; step < 100000; step++) {
        uint64_t index = (uint64_t)rand_r(&seed) % HT_COUNT(expected), key = (index + 1) << 20;
        const ht_map_value *found = ht_map_get(&map, key);
        assert_int_equal(found ? found->number : 0, expected[index]);
        expected[index] = rand_r(&seed) % 2 ? step : 0;
        if (expected[index])
            assert_true(ht_map_put(&map, key, (ht_map_value){.number = step}));
        else
            ht_map_remove(&map, key);
    }
    ht_map_clear(&map);
}

static ht_probe_args plan(uint64_t ctas, uint32_t warp_bytes, uint64_t limit) {
    ht_probe_args args = {0};
    assert_true(ht_buffer_pool_plan(&(ht_demand){ctas, 12, 132, warp_bytes}, limit, &args));
    assert_true((uint64_t)args.ring_count * args.ring_bytes + ctas * 12 * 80 <= limit);
    return args;
}

TEST(rings_are_sized_from_the_grid_and_from_experience) {
    assert_int_equal(plan(132, 0, 128 * MEBIBYTE).ring_bytes, 65536);
    assert_int_equal(plan(132, 5000, 128 * MEBIBYTE).ring_bytes, 8192);
    assert_int_equal(plan(132, 6000, 128 * MEBIBYTE).ring_bytes, 16384);
    assert_int_equal(plan(132, 0, MEBIBYTE).ring_count, 132 * 12);
    // Every warp has a header, and the first CTAs have rings that are long enough.
    ht_probe_args huge = plan(100000, 0, 128 * MEBIBYTE);
    assert_int_equal(huge.ring_bytes, 4096);
    assert_in_range(huge.ring_count, 4 * 132 * 12, 100000);
    assert_int_equal(huge.ring_count % 12, 0);
    assert_false(ht_buffer_pool_plan(&(ht_demand){100000, 12, 132, 0}, 64 * MEBIBYTE, &huge));
    assert_false(ht_buffer_pool_plan(&(ht_demand){UINT64_MAX, 12, 132, 0}, 64 * MEBIBYTE, &huge));
}

TEST(pieces_are_aligned_apart_and_on_one_side_of_4_gib) {
    ht_buffer_pool pool = {PTHREAD_MUTEX_INITIALIZER, .address = (1ULL << 32) - 50 * MEBIBYTE,
                           .size = 128 * MEBIBYTE};
    ht_piece pieces[16] = {0};
    unsigned seed = 2, claims = 0;
    for (int step = 0; step < 5000; step++) {
        ht_piece *piece = &pieces[rand_r(&seed) % HT_COUNT(pieces)];
        if (piece->size)
            ht_buffer_pool_release(&pool, piece);
        piece->size = 0;
        uint64_t ctas = 1 + rand_r(&seed) % 200;
        ht_probe_args args = plan(ctas, 0, (1 + rand_r(&seed) % 40) * MEBIBYTE);
        if (!ht_buffer_pool_claim(&pool, piece, ctas * 12, &args))
            continue;
        claims++;
        assert_int_equal(args.rings % args.ring_bytes, 0);
        assert_int_equal(args.rings >> 32, (args.headers + ctas * 12 * 80) >> 32);
        uint64_t end = pool.address;
        for (const ht_piece *each = pool.claimed; each; each = each->next) {
            assert_true(each->address >= end);
            end = each->address + each->size;
        }
        assert_true(end <= pool.address + pool.size);
    }
    assert_true(claims > 1000);
}

static bool is_cached(const ht_cache *cache, uint64_t key) {
    ht_buffer contents = {0};
    bool found = ht_cache_read(cache, key, &contents);
    ht_buffer_free(&contents);
    return found;
}

TEST(the_cache_drops_what_was_unused_for_longest) {
    ht_cache cache = {scenario_cache(), 300};
    char bytes[100] = "", path[4096];
    for (int key = 1; key <= 3; key++) {
        ht_cache_write(&cache, key, bytes, sizeof bytes);
        snprintf(path, sizeof path, "%s/%016x.twin", cache.directory, key);
        assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{key, 0}, {key, 0}}, 0), 0);
    }
    assert_true(is_cached(&cache, 1));
    ht_cache_write(&cache, 4, bytes, sizeof bytes);
    assert_false(is_cached(&cache, 2));
    assert_true(is_cached(&cache, 1) && is_cached(&cache, 3) && is_cached(&cache, 4));
}

TEST(a_slow_child_is_ended) {
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    int detail;
    ht_spawn_result result =
        ht_spawn((char *[]){"/bin/sleep", "100", NULL}, (char *[]){NULL}, "/dev/null", 0, &detail);
    sigprocmask(SIG_SETMASK, &before, NULL);
    assert_int_equal(result, HT_SPAWN_TIMED_OUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_map_agrees_with_an_array),
        cmocka_unit_test(rings_are_sized_from_the_grid_and_from_experience),
        cmocka_unit_test(pieces_are_aligned_apart_and_on_one_side_of_4_gib),
        SCENARIO(the_cache_drops_what_was_unused_for_longest),
        cmocka_unit_test(a_slow_child_is_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
