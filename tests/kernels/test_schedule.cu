// The kernels' work schedules, run on the host: a gap, an overlap or a wait for the wrong worker
// would be a wrong result or a hang on the GPU.
#include "common/stream_k.cuh"

#include <csetjmp>
#include <cstdarg>
#include <set>
#include <vector>
extern "C" {
#include <cmocka.h>
}

static void tile_order_visits_each_tile_once(void **) {
    for (int m : {1, 128, 129, 2048, 2049, 4096, 5000, 9000}) {
        for (int n : {8, 256, 264, 4104}) {
            const TileOrder<TILE_M> order(m, n);
            std::set<std::pair<int, int>> seen;
            for (int index = 0; index < order.count(); index++) {
                const Tile tile = order[index];
                assert_true(tile.row >= 0 && tile.row < m && tile.row % TILE_M == 0);
                assert_true(tile.column >= 0 && tile.column < n && tile.column % TILE_N == 0);
                seen.insert({tile.row, tile.column});
            }
            assert_int_equal(seen.size(), divide_up(m, TILE_M) * divide_up(n, TILE_N));
        }
    }
}

static void a_wave_is_a_square(void **) {
    const TileOrder<TILE_M> order(8192, 8192);
    for (int index = 0; index < 128; index++)
        assert_true(order[index].row < 2048 && order[index].column < 2048);
}

static void spare_workers_are_left_out(void **) {
    assert_int_equal(workers_for(512, 132), 128);
    assert_int_equal(workers_for(528, 132), 132);
    assert_int_equal(workers_for(3, 132), 3);
}

// Plays the launch: every owner must find, with its helpers, its tile's steps in order.
static void check_stream_k(int tiles, int steps, int available) {
    const int workers = StreamK::workers_to_launch(tiles, steps, available);
    assert_in_range(workers, 1, available);
    const StreamK work(tiles, steps, workers);
    std::vector<std::vector<Piece>> sent(workers);
    std::vector<int> stores(tiles);
    for (int worker = 0; worker < workers; worker++) {
        bool has_waited = false;
        for (int index = 0; index < work.piece_count(worker); index++) {
            const Piece piece = work.piece(worker, index);
            assert_in_range(piece.tile, 0, tiles - 1);
            assert_true(0 <= piece.first && piece.first < piece.end && piece.end <= steps);
            if (piece.end < steps) {
                assert_false(has_waited);
                sent[worker].push_back(piece);
                continue;
            }
            int covered = 0;
            for (int helper = work.first_helper(worker, piece); helper < worker; helper++) {
                assert_int_equal(sent[helper].size(), 1); // A worker has one mailbox.
                assert_int_equal(sent[helper][0].tile, piece.tile);
                assert_int_equal(sent[helper][0].first, covered);
                covered = sent[helper][0].end;
                sent[helper].clear();
                has_waited = true;
            }
            assert_int_equal(covered, piece.first);
            stores[piece.tile]++;
        }
    }
    assert_true(stores == std::vector<int>(tiles, 1));
    for (const auto &unread : sent)
        assert_true(unread.empty());
}

static void stream_k_covers_each_step_once(void **) {
    for (int available : {1, 7, 39, 57, 66})
        for (int steps : {1, 2, 15, 16, 21, 33, 64, 129, 16384})
            for (int tiles = 1; tiles < 300; tiles++)
                check_stream_k(tiles, steps, available);
}

static void stream_k_splits_only_where_it_pays(void **) {
    assert_int_equal(StreamK(81, 64, 66).sharers, 60); // 15 tiles left, in four parts each
    assert_int_equal(StreamK(81, 4, 66).sharers, 15);
    assert_int_equal(StreamK(131, 64, 66).sharers, 65);
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(tile_order_visits_each_tile_once),
        cmocka_unit_test(a_wave_is_a_square),
        cmocka_unit_test(spare_workers_are_left_out),
        cmocka_unit_test(stream_k_covers_each_step_once),
        cmocka_unit_test(stream_k_splits_only_where_it_pays),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
