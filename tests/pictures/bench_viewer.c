// bench-viewer [TRACE...]
// Times the first frame, and frames while panning at every zoom level, in a 1920x1080 window. With
// no trace it writes synthetic ones. It needs a screen of that size, such as Xvfb's.
#include <SDL.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "input.h"
#include "navigate.h"
#include "reports/simulator.h"
#include "tabs.h"
#include "window.h"

enum {
    MOST_LEVELS = 48,
    FRAMES_PER_LEVEL = 50
};

static double ms_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static void draw_frame(ht_window *window) {
    SDL_PushEvent(&(SDL_Event){.type = SDL_USEREVENT}); // so that the turn does not wait
    ht_window_turn(window);
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(double *values, size_t count, double q) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[(size_t)ceil(q * (double)(count - 1))];
}

// Halves the width level by level, down to a few cycles, with the pointer on the chart.
static void time_frames(ht_viewer *viewer, ht_window *window, const char *name) {
    static double wall[MOST_LEVELS * FRAMES_PER_LEVEL], cpu[MOST_LEVELS * FRAMES_PER_LEVEL];
    ht_range *range = ht_viewer_range(viewer);
    size_t count = 0;
    double worst_level = 0;
    for (int level = 0; level < MOST_LEVELS && ldexp(range->limit, -level) >= 16; level++) {
        for (int frame = 0; frame < FRAMES_PER_LEVEL; frame++, count++) {
            double width = range->limit * pow(2, -level - (double)frame / FRAMES_PER_LEVEL);
            double begin = (range->limit - width) * frame / FRAMES_PER_LEVEL;
            wall[count] = -ms_on(CLOCK_MONOTONIC);
            cpu[count] = -ms_on(CLOCK_THREAD_CPUTIME_ID);
            ht_range_jump(range, (ht_interval){begin, begin + width});
            ht_input_move(viewer, (ht_xy){400 + 10.0 * frame, 200 + 4.0 * frame});
            draw_frame(window);
            wall[count] += ms_on(CLOCK_MONOTONIC);
            cpu[count] += ms_on(CLOCK_THREAD_CPUTIME_ID);
        }
        worst_level =
            fmax(worst_level, quantile(cpu + count - FRAMES_PER_LEVEL, FRAMES_PER_LEVEL, 0.5));
    }
    printf("  %-14s %6zu %9.1f %9.1f %9.1f %9.1f %14.1f\n", name, count, quantile(wall, count, 0.5),
           quantile(wall, count, 0.99), quantile(cpu, count, 0.5), quantile(cpu, count, 0.99),
           worst_level);
}

static void time_tabs(ht_viewer *viewer, ht_window *window) {
    printf("  %-14s %6s %9s %9s %9s %9s %14s\n", "ms a frame", "frames", "wall p50", "wall p99",
           "CPU p50", "CPU p99", "slowest level");
    const ht_tab order[] = {HT_TAB_LAUNCH, HT_TAB_SM, HT_TAB_STEP, HT_TAB_DIFF, HT_TAB_PROGRAM};
    for (size_t i = 0; i < HT_COUNT(order); i++) {
        if (!ht_viewer_show_tab(viewer, order[i]))
            continue;
        ht_viewer_settle(viewer);
        time_frames(viewer, window, ht_tab_views[order[i]]->name);
        if (order[i] == HT_TAB_SM) {
            ht_input_key(viewer, 'e');
            time_frames(viewer, window, "sm, expanded");
        }
    }
}

static bool measure(const char *path, const char *name) {
    double wall = ms_on(CLOCK_MONOTONIC), cpu = ms_on(CLOCK_PROCESS_CPUTIME_ID);
    ht_viewer viewer = ht_viewer_new(1920, 1080);
    ht_error error;
    ht_window *window = ht_window_open(&viewer, 1, &error);
    if (!window || !ht_viewer_open(&viewer, &path, 1) || !ht_viewer_show_first_launch(&viewer) ||
        !viewer.document->analysis) {
        ht_say("%s", !window            ? error.message
                     : viewer.status[0] ? viewer.status
                                        : "no launch to show");
        return false;
    }
    draw_frame(window);
    wall = ms_on(CLOCK_MONOTONIC) - wall;
    cpu = ms_on(CLOCK_PROCESS_CPUTIME_ID) - cpu;
    double events = 0;
    for (size_t i = 0; i < viewer.document->trace->launch_count; i++)
        events += (double)viewer.document->trace->launches[i].event_count;
    printf("%s: %.1fM events, %.1fM in the launch; %.0fx%.0f on %s\n", name, events / 1e6,
           (double)viewer.document->analysis->launch->event_count / 1e6, viewer.width,
           viewer.height, SDL_GetCurrentVideoDriver());
    printf("  first frame after %.0f ms (%.0f ms of CPU on all threads)\n", wall, cpu);
    time_tabs(&viewer, window);
    ht_window_close(window);
    fflush(stdout);
    return true;
}

// A bubble in every step makes the most bars.
static bool measure_synthetic(const char *name, uint32_t tiles, uint32_t launches) {
    sim_kernel kernel = sim_healthy();
    kernel.sms = kernel.ctas = 132;
    kernel.cluster = kernel.stages = 2;
    kernel.tiles = tiles;
    kernel.launches = launches;
    char path[] = "/tmp/bench-viewer-XXXXXX";
    ht_error error = {"cannot make a temporary file"};
    int fd = mkstemp(path);
    bool written = fd >= 0 && close(fd) == 0 && sim_write(path, &kernel, 1, 1, &error);
    if (!written)
        ht_say("%s", error.message);
    bool measured = written && measure(path, name);
    unlink(path);
    return measured;
}

int main(int argc, char **argv) {
    bool measured = true;
    for (int i = 1; i < argc; i++)
        measured &= measure(argv[i], argv[i]);
    if (argc == 1)
        measured = measure_synthetic("synthetic, one launch", 18, 1) &&
                   measure_synthetic("synthetic, 20 launches", 18, 20) &&
                   measure_synthetic("synthetic, one huge launch", 360, 1);
    return !measured;
}
