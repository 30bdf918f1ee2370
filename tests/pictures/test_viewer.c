// The viewer with no display: its pixels, dropped files, and random input.
#include <SDL.h>
#include <unistd.h>

#include "frame.h"
#include "input.h"
#include "navigate.h"
#include "pictures/fixture.h"
#include "pixels.h"
#include "timeline/builder.h"
#include "window.h"

#define STALL ((ht_paint)(HT_PAINT_FIRST_CAUSE + HT_CAUSE_MEMORY_BOUND))

static int count_in_column(const ht_pixels *pixels, int x, ht_color color) {
    int count = 0;
    for (int y = 0; y < pixels->height; y++)
        count += (pixels->data[y * pixels->width + x] & 0xffffff) == color;
    return count;
}

static void a_column_of_pixels_has_each_states_share(void **state) {
    (void)state;
    ht_builder builder = ht_builder_start(1, 1);
    ht_builder_row(&builder, HT_ROW_TENSOR, HT_NONE, "", "");
    for (int64_t time = 0; time < 500000; time += 100) {
        ht_builder_bar(&builder, 0, ht_bar_plain(time, time + 75, HT_PAINT_BUSY));
        ht_builder_bar(&builder, 0, ht_bar_plain(time + 75, time + 100, STALL));
    }
    ht_builder_bar(&builder, 0, ht_bar_plain(500000, 520000, STALL));
    ht_builder_bar(&builder, 0, ht_bar_plain(520000, 1000000, HT_PAINT_MISSING));
    ht_timeline *timeline = ht_builder_finish(&builder);

    for (int scale = 1; scale <= 2; scale++) {
        ht_pixels *pixels = ht_pixels_new(100 * scale, 24 * scale, scale);
        ht_canvas *canvas = &pixels->canvas;
        ht_draw_bars(canvas, (ht_box){0, 0, 100, 24}, &timeline->rows[0].bars, 0, 1000000);
        assert_int_equal(count_in_column(pixels, 20 * scale, ht_paint_color(canvas, HT_PAINT_BUSY)),
                         18 * scale);
        assert_int_equal(count_in_column(pixels, 20 * scale, ht_paint_color(canvas, STALL)),
                         6 * scale);
        assert_int_equal(count_in_column(pixels, 51 * scale, ht_paint_color(canvas, STALL)),
                         24 * scale);
        // The rest of a missing stretch is its hatching.
        assert_int_equal(
            count_in_column(pixels, 80 * scale, ht_paint_color(canvas, HT_PAINT_MISSING)),
            20 * scale);
        ht_pixels_free(pixels);
    }
    ht_timeline_free(timeline);
}

static temporary_file small_trace(const char *name) {
    sim_kernel kernels[] = {sim_healthy(), sim_healthy()};
    kernels[0].name = name;
    kernels[0].cluster = 2;
    kernels[0].epilogue = 9000;
    kernels[1].steps = 16;
    kernels[1].ping_pong = true;
    kernels[1].kept_events = 100;
    kernels[1].ctas = 6;
    return simulate(kernels, HT_COUNT(kernels));
}

static void drop(ht_window *window, const char *path) {
    char *copy = ht_must(SDL_calloc(strlen(path) + 1, 1)); // the window frees it
    SDL_strlcpy(copy, path, strlen(path) + 1);
    SDL_PushEvent(&(SDL_Event){.drop = {.type = SDL_DROPFILE, .file = copy}});
    SDL_PushEvent(&(SDL_Event){.type = SDL_DROPCOMPLETE});
    while (SDL_HasEvent(SDL_DROPCOMPLETE))
        ht_window_turn(window);
}

static void a_dropped_file_opens_and_a_bad_one_changes_nothing(void **state) {
    (void)state;
    temporary_file first = small_trace("first"), second = small_trace("second"),
                   empty = new_temporary_file();
    ht_viewer viewer = ht_viewer_new(900, 600);
    assert_true(ht_viewer_open(&viewer, (const char *[]){first.path}, 1));
    assert_true(ht_viewer_show_first_launch(&viewer));
    setenv("SDL_VIDEODRIVER", "dummy", 1);
    ht_window *window = ht_must(ht_window_open(&viewer, 1, NULL));

    drop(window, second.path);
    assert_string_equal(viewer.document->analysis->name, "second");
    drop(window, empty.path);
    assert_string_equal(viewer.document->analysis->name, "second");
    assert_true(viewer.status_is_error);
    assert_contains(viewer.status, empty.path);
    ht_window_close(window);
    unlink(first.path);
    unlink(second.path);
    unlink(empty.path);
}

static double random_below(unsigned *seed, double limit) {
    return rand_r(seed) / (RAND_MAX + 1.0) * limit;
}

static void act_at_random(ht_viewer *viewer, unsigned *seed) {
    static const uint32_t keys[] = {'w',
                                    'w',
                                    'w',
                                    's',
                                    'a',
                                    'd',
                                    'f',
                                    'm',
                                    'e',
                                    'b',
                                    'n',
                                    'p',
                                    ',',
                                    '.',
                                    '[',
                                    ']',
                                    '0',
                                    '1',
                                    '2',
                                    '3',
                                    '3',
                                    '4',
                                    '5',
                                    '6',
                                    'u',
                                    't',
                                    '?',
                                    HT_KEY_ESCAPE,
                                    HT_KEY_ENTER,
                                    HT_KEY_SHIFT_ENTER,
                                    HT_KEY_DOWN,
                                    HT_KEY_PAGE_DOWN,
                                    HT_KEY_BACKSPACE};
    // The top bar is left out, because its buttons save files.
    ht_xy point = {random_below(seed, viewer->width), 44 + random_below(seed, viewer->height)};
    switch ((int)random_below(seed, 10)) {
    case 0:
        ht_input_wheel(viewer, (ht_xy){0, random_below(seed, 50) - 20}, rand_r(seed) % 4 == 0);
        break;
    case 1: ht_input_press(viewer, rand_r(seed) % 3 == 0); break;
    case 2: ht_input_move(viewer, point); break;
    case 3:
    case 4:
        ht_input_release(viewer, 1);
        ht_input_move(viewer, point);
        ht_input_press(viewer, false);
        ht_input_release(viewer, 1 + rand_r(seed) % 2);
        break;
    case 5:
        ht_input_text(viewer, rand_r(seed) % 2 ? "/wait" : "/é\xff");
        ht_input_key(viewer, HT_KEY_ENTER);
        break;
    default: ht_input_key(viewer, keys[rand_r(seed) % HT_COUNT(keys)]);
    }
}

static void random_input_keeps_the_view_inside_the_trace(void **state) {
    (void)state;
    temporary_file file = small_trace("<b>\x1b\xff\xef\xbf\xbf");
    const ht_xy sizes[] = {{1000, 720}, {480, 320}, {30, 20}};
    unsigned seed = 1, tabs_seen = 0;
    for (size_t size = 0; size < HT_COUNT(sizes); size++) {
        ht_viewer viewer = ht_viewer_new(sizes[size].x, sizes[size].y);
        ht_pixels *pixels =
            ht_pixels_new((int)(viewer.width * 1.25), (int)(viewer.height * 1.25), 1.25);
        assert_true(ht_viewer_open(&viewer, (const char *[]){file.path}, 1));
        assert_true(ht_viewer_show_first_launch(&viewer));
        for (int i = 0; i < 400; i++) {
            ht_viewer_advance(&viewer, 0.1);
            ht_draw_window(&viewer, &pixels->canvas);
            act_at_random(&viewer, &seed);
            const ht_range *range = ht_viewer_range(&viewer);
            assert_true(range->shown.begin >= 0 && range->shown.begin < range->shown.end);
            assert_true(range->shown.end <= range->limit + 1e-6);
            tabs_seen |= 1U << viewer.tab;
        }
        assert_int_equal(cairo_status(pixels->cairo), CAIRO_STATUS_SUCCESS);
        ht_viewer_close(&viewer);
        ht_pixels_free(pixels);
    }
    assert_int_equal(tabs_seen, (1U << HT_TAB_COUNT) - 1);
    unlink(file.path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_column_of_pixels_has_each_states_share),
        cmocka_unit_test(a_dropped_file_opens_and_a_bad_one_changes_nothing),
        cmocka_unit_test(random_input_keeps_the_view_inside_the_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
