// hopper-trace view
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "command/values.h"
#include "navigate.h"
#include "pixels.h"
#include "save.h"
#include "tabs.h"
#include "window.h"

enum {
    EXIT_USAGE = 2
};

static const char usage[] =
    "usage: hopper-trace view TRACE... [options]\n"
    "\n"
    "Opens traces in a window. Press ? there for the keys.\n"
    "\n"
    "  --screenshot FILE  write a .png or .svg file instead; needs no display\n"
    "  -k, --kernel REGEX only these kernels\n"
    "  --nvtx RANGE       only what was launched in this NVTX range\n"
    "  --source-dir DIR   where to find sources that the trace lacks; may be repeated\n"
    "  --view NAME        program, launch, sm, step, diff or statistics\n"
    "  --launch ID        the launch to open\n"
    "  --baseline ID      the launch to compare it with\n"
    "  --sm N             the SM to open\n"
    "  --finding N        go to the worst instance of the Nth finding, from 1\n"
    "  --range FROM:TO    the cycles to show; in the program view, ns\n"
    "  --units NAME       cycles or ns\n"
    "  --theme NAME       light or dark\n"
    "  --size WxH         in pixels at 100% (default 1600x940)\n"
    "  --scale FACTOR     0.5 to 4, for a HiDPI screen or a sharper picture\n";

// A number that was not given is HT_NONE.
typedef struct options {
    const char *screenshot;
    uint32_t tab, launch, baseline, sm, finding;
    ht_interval range;
    double scale; // or 0
} options;

static bool parse_number(const char *text, uint32_t least, uint32_t *number) {
    uint64_t value = 0;
    bool valid = ht_value_whole(text, least, HT_NONE - 1, &value);
    *number = (uint32_t)value;
    return valid;
}

static bool parse_pair(const char *text, const char *separators, double *first, double *second) {
    char *middle;
    *first = strtod(text, &middle);
    const char *separator = middle + strspn(middle, " ");
    return middle != text && isfinite(*first) && *separator && strchr(separators, *separator) &&
           ht_value_measure(separator + 1, NULL, second);
}

static bool has_picture_ending(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && (strcasecmp(ending, ".png") == 0 || strcasecmp(ending, ".svg") == 0);
}

// NULL, or what the option wants instead.
static const char *apply_option(int code, const char *value, options *given, ht_viewer *viewer) {
    static const ht_value_unit factors[] = {{"x", 1}, {"%", 0.01}, {0}};
    switch (code) {
    case 'o':
        given->screenshot = value;
        return has_picture_ending(value) ? NULL : "a file name that ends in .png or .svg";
    case 'v':
        for (given->tab = 0; given->tab < HT_TAB_COUNT; given->tab++)
            if (ht_value_choice(value, ht_tab_views[given->tab]->name) == 0)
                return NULL;
        return "program, launch, sm, step, diff or statistics";
    case 'k':
        viewer->selection.kernel = value;
        return ht_selection_check(viewer->selection, NULL) ? NULL : "a POSIX extended expression";
    case 'd':
        return ht_source_dirs_add(&viewer->source_dirs, value, NULL)
                   ? NULL
                   : "a directory, up to 16 times";
    case 'n': viewer->selection.nvtx = value; return NULL;
    case 'l': return parse_number(value, 0, &given->launch) ? NULL : "a launch's id";
    case 'b': return parse_number(value, 0, &given->baseline) ? NULL : "a launch's id";
    case 'm': return parse_number(value, 0, &given->sm) ? NULL : "an SM's number";
    case 'f': return parse_number(value, 1, &given->finding) ? NULL : "a number from 1";
    case 'r':
        return parse_pair(value, ":-", &given->range.begin, &given->range.end) &&
                       given->range.begin < given->range.end
                   ? NULL
                   : "two rising numbers, such as 1000:9000";
    case 'u':
        viewer->in_ns = ht_value_choice(value, "ns") == 0;
        return viewer->in_ns || ht_value_choice(value, "cycles") == 0 ? NULL : "cycles or ns";
    case 't':
        viewer->theme = ht_value_choice(value, "dark") == 0 ? HT_THEME_DARK : HT_THEME_LIGHT;
        return viewer->theme == HT_THEME_DARK || ht_value_choice(value, "light") == 0
                   ? NULL
                   : "light or dark";
    case 's':
        return parse_pair(value, "xX", &viewer->width, &viewer->height) && viewer->width >= 480 &&
                       viewer->height >= 320 &&
                       fmax(viewer->width, viewer->height) * 4 <= HT_MOST_PIXELS_ACROSS
                   ? NULL
                   : "a size from 480x320 to 4096x4096";
    default:
        if (!ht_value_measure(value, factors, &given->scale))
            given->scale = 0;
        viewer->scale = given->scale;
        return given->scale >= 0.5 && given->scale <= 4 ? NULL : "a factor from 0.5 to 4";
    }
}

// -1 to go on, or else the exit status.
static int parse_options(int argc, char **argv, options *given, ht_viewer *viewer) {
    static const struct option known[] = {
        {"source-dir", required_argument, NULL, 'd'},
        {"kernel", required_argument, NULL, 'k'},
        {"nvtx", required_argument, NULL, 'n'},
        {"screenshot", required_argument, NULL, 'o'},
        {"view", required_argument, NULL, 'v'},
        {"launch", required_argument, NULL, 'l'},
        {"baseline", required_argument, NULL, 'b'},
        {"sm", required_argument, NULL, 'm'},
        {"finding", required_argument, NULL, 'f'},
        {"range", required_argument, NULL, 'r'},
        {"units", required_argument, NULL, 'u'},
        {"theme", required_argument, NULL, 't'},
        {"size", required_argument, NULL, 's'},
        {"scale", required_argument, NULL, 'z'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    for (int code, index = 0; (code = ht_getopt(argc, argv, ":hk:", known, &index)) != -1;) {
        if (code == 'h' || code == 'V') {
            fputs(code == 'h' ? usage : "hopper-trace " HT_VERSION "\n", stdout);
            return EXIT_SUCCESS;
        }
        if (code == '?' || code == ':') {
            ht_say("%s %s; see `hopper-trace view --help`", argv[optind - 1],
                   code == ':' ? "needs a value" : "is not an option of view");
            return EXIT_USAGE;
        }
        const char *wanted = apply_option(code, optarg, given, viewer);
        if (wanted) {
            ht_say("--%s takes %s, not '%s'", code == 'k' ? "kernel" : known[index].name, wanted,
                   optarg);
            return EXIT_USAGE;
        }
    }
    if (optind < argc)
        return -1;
    ht_say("view needs a trace; see `hopper-trace view --help`");
    return EXIT_USAGE;
}

static const ht_traced_launch *launch_named(ht_viewer *viewer, uint32_t id) {
    const ht_traced_launch *launch = ht_viewer_launch(viewer, id);
    ht_selection selection = ht_trace_selection(viewer->document->trace);
    if (!launch && (selection.kernel || selection.nvtx))
        ht_viewer_fail(viewer, "launch %u is not among those selected", id);
    else if (!launch)
        ht_viewer_fail(viewer, "the trace has no launch %u; it has %zu, numbered from 1", id,
                       viewer->document->trace->launch_count);
    return launch;
}

static bool go_to_launch(ht_viewer *viewer, const options *given) {
    const ht_traced_launch *launch;
    if (given->launch != HT_NONE) {
        launch = launch_named(viewer, given->launch);
        if (!launch || !ht_viewer_show_launch(viewer, launch))
            return false;
    } else if (!ht_viewer_show_first_launch(viewer)) {
        return false;
    }
    if (given->baseline == HT_NONE)
        return true;
    launch = launch_named(viewer, given->baseline);
    return launch && ht_viewer_set_baseline(viewer, launch) &&
           ht_viewer_show_tab(viewer, HT_TAB_DIFF);
}

// Unless launches were named, the trace that was given first is the baseline.
static bool go_to_diff(ht_viewer *viewer, const options *given) {
    if (!ht_viewer_show_tab(viewer, HT_TAB_DIFF))
        return false;
    const ht_traced_launch *shown = viewer->document->analysis->launch,
                           *baseline = viewer->document->baseline->launch;
    if (given->launch != HT_NONE || given->baseline != HT_NONE || baseline->part <= shown->part)
        return true;
    return ht_viewer_show_launch(viewer, baseline) && ht_viewer_set_baseline(viewer, shown) &&
           ht_viewer_show_tab(viewer, HT_TAB_DIFF);
}

static bool go_to_start(ht_viewer *viewer, const options *given) {
    if ((given->tab & given->launch & given->baseline & given->sm & given->finding) == HT_NONE &&
        given->range.end <= given->range.begin)
        return ht_viewer_show_start(viewer);
    bool only_program =
        given->tab == HT_TAB_PROGRAM && given->launch == HT_NONE && given->baseline == HT_NONE;
    if ((!only_program && !go_to_launch(viewer, given)) ||
        (given->tab == HT_TAB_DIFF && !go_to_diff(viewer, given)) ||
        (given->finding != HT_NONE && !ht_follow_finding(viewer, given->finding - 1)) ||
        (given->sm != HT_NONE && !ht_viewer_show_sm(viewer, given->sm)) ||
        (given->tab != HT_NONE && !ht_viewer_show_tab(viewer, (ht_tab)given->tab)))
        return false;
    if (given->range.end > given->range.begin)
        ht_range_jump(ht_viewer_range(viewer), given->range);
    return true;
}

static int give_up(ht_viewer *viewer) {
    ht_say("%s", viewer->status);
    ht_viewer_close(viewer);
    return EXIT_FAILURE;
}

static int take_screenshot(ht_viewer *viewer, const options *given) {
    if (!go_to_start(viewer, given))
        return give_up(viewer);
    ht_viewer_settle(viewer);
    if (!ht_save_picture(viewer, given->screenshot))
        return give_up(viewer);
    ht_viewer_close(viewer);
    return EXIT_SUCCESS;
}

static int run_window(ht_viewer *viewer, const options *given) {
    ht_error error;
    ht_window *window = ht_window_open(viewer, given->scale, &error);
    if (!window) {
        ht_viewer_fail(viewer,
                       "%s. The HTML report has the same views: `hopper-trace report %s --format "
                       "html -o report.html`. "
                       "Or add --screenshot FILE.png.",
                       error.message, viewer->document->path);
        return give_up(viewer);
    }
    bool started = go_to_start(viewer, given);
    while (started && !viewer->quits)
        ht_window_turn(window);
    ht_window_close(window);
    return started ? EXIT_SUCCESS : give_up(viewer);
}

int main(int argc, char **argv) {
    options given = {
        .tab = HT_NONE, .launch = HT_NONE, .baseline = HT_NONE, .sm = HT_NONE, .finding = HT_NONE};
    ht_viewer viewer = ht_viewer_new(1600, 940);
    int status = parse_options(argc, argv, &given, &viewer);
    if (status >= 0)
        return status;
    if (!ht_viewer_open(&viewer, (const char *const *)argv + optind, (size_t)(argc - optind)))
        return give_up(&viewer);
    if (viewer.document->trace->damage)
        ht_say("%s", viewer.document->trace->damage);
    return given.screenshot ? take_screenshot(&viewer, &given) : run_window(&viewer, &given);
}
