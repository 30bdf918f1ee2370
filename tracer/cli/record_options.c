#include "cli/record_options.h"

#include "cli/output.h"
#include "cli/usage.h"
#include "command/endings.h"
#include "command/values.h"
#include "format/limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void ht_record_options_help(FILE *out) {
    fputs(
        "  -o, --output FILE         the trace (default: COMMAND's name and .htrace). %p, %h and\n"
        "                            %q{VAR} give the process id, the host and a variable\n"
        "      --no-report           write only the trace: no page and no diagnosis\n"
        "\n"
        "Which launches (default: the first and a few warm ones of each kernel at each shape):\n"
        "  -k, --kernel REGEX        kernels whose mangled or demangled name matches. One with no\n"
        "                            tensor work is not patched, and gets counters\n"
        "  -s, --launch-skip N       skip the first N launches of each kernel\n"
        "  -c, --launch-count N      trace N launches of each kernel\n"
        "      --launch-every N      trace every Nth launch\n"
        "      --nvtx RANGE          only launches inside this NVTX range\n"
        "      --profile-from-start on|off\n"
        "                            with off, wait for cudaProfilerStart\n"
        "\n"
        "What is recorded:\n"
        "      --sms LIST            events from these SMs only, such as 0-7,64\n"
        "      --buffer SIZE         device memory for one launch, from 4K to 2G\n"
        "      --detail outline      only entry, exit and each tile's phases: the least overhead\n"
        "      --detail pipeline     loads, waits, releases and WGMMA batches (the default)\n"
        "      --detail full         also every barrier's counts, parities and bytes, to check "
        "them\n"
        "      --jitter[=SEED]       trace every launch in full, with random delays that provoke "
        "races\n"
        "      --metrics[=LIST]      always read SM counters, or these ones; this synchronises\n"
        "      --no-metrics          never read them\n"
        "      --timeline full|sampled|off\n"
        "                            time every launch (the default), those in short windows, or\n"
        "                            only the traced ones and their neighbours\n"
        "      --no-origins          record no Python stacks\n"
        "\n"
        "Hangs (by default, a traced launch that is stuck after 10 s is explained):\n"
        "      --hang-timeout TIME   in seconds, or such as 500ms or 2m:\n"
        "                            trace every launch, and explain one stuck after this long\n"
        "      --kill-on-hang        then kill its process\n",
        out);
}

static void print_help(void) {
    puts("usage: hopper-trace [record] [options] [--] COMMAND [ARGS...]\n"
         "\n"
         "Runs COMMAND, writes NAME.htrace and NAME.html, prints a short diagnosis to standard\n"
         "error, and exits with COMMAND's status.\n");
    ht_record_options_help(stdout);
}

static const char *parse_count(const char *option, const char *text, uint64_t least,
                               ht_arena *arena) {
    uint64_t count;
    if (!ht_value_whole(text, least, INT32_MAX, &count))
        ht_usage_error("record", "%s takes a whole number from %" PRIu64 " to %d, not '%s'", option,
                       least, INT32_MAX, text);
    return ht_must(ht_arena_printf(arena, "%" PRIu64, count));
}

static const char *parse_buffer(const char *text, ht_arena *arena) {
    static const ht_value_unit units[] = {{"b", 1},
                                          {"k kb ki kib", 1 << 10},
                                          {"m mb mi mib", 1 << 20},
                                          {"g gb gi gib", 1 << 30},
                                          {0}};
    double bytes;
    if (!ht_value_measure(text, units, &bytes) || bytes < 4096 || bytes > 1U << 31)
        ht_usage_error("record", "--buffer takes a size from 4K to 2G, such as 64M, not '%s'",
                       text);
    return ht_must(ht_arena_printf(arena, "%" PRIu64, (uint64_t)bytes));
}

static const char *parse_timeout(const char *text, ht_arena *arena) {
    static const ht_value_unit units[] = {{"ms msec", 1e-3},
                                          {"s sec secs second seconds", 1},
                                          {"m min mins minute minutes", 60},
                                          {"h hr hour hours", 3600},
                                          {0}};
    double seconds;
    if (!ht_value_measure(text, units, &seconds) || seconds < 0.01 || seconds > 1e6)
        ht_usage_error("record",
                       "--hang-timeout takes seconds from 0.01 to 1000000, or a time such as "
                       "500ms or 2m, not '%s'",
                       text);
    return ht_must(ht_arena_printf(arena, "%" PRIu64, (uint64_t)(seconds * 1e9)));
}

static const char *parse_sms(const char *text, ht_arena *arena) {
    bool chosen[HT_LIMIT_SMS] = {0};
    if (!ht_value_set(text, chosen, HT_LIMIT_SMS))
        ht_usage_error("record", "--sms takes SM ids below %d, such as 0-7,64, not '%s'",
                       HT_LIMIT_SMS, text);
    const char *list = "";
    for (int sm = 0; sm < HT_LIMIT_SMS; sm++)
        if (chosen[sm])
            list = ht_must(ht_arena_printf(arena, "%s,%d", list, sm));
    return list + 1;
}

static const char *parse_kernel(const char *text) {
    regex_t pattern;
    ht_kernel_pattern("record", text, &pattern);
    regfree(&pattern);
    return text;
}

static const char *parse_output(const char *text, ht_arena *arena) {
    ht_error error;
    if (!ht_output_expand(text, 0, arena, &error))
        ht_usage_error("record", "%s", error.message);
    const ht_file_ending *ending = ht_file_ending_of(text);
    if (ending && ending != ht_file_ending_of(".htrace"))
        ht_usage_error("record",
                       "-o names the trace, and the name %s is for %s. End it in .htrace: the page "
                       "goes beside it, and `report` and `export` write other formats",
                       text, ending->format);
    return text;
}

static const char *require(bool valid, const char *option, const char *wanted, const char *text) {
    if (!valid)
        ht_usage_error("record", "%s takes %s, not '%s'", option, wanted, text);
    return text;
}

// The one of `words` that the text is, spelled as it is there.
static const char *parse_word(const char *option, const char *text, const char *words,
                              const char *wanted, ht_arena *arena) {
    int index = ht_value_choice(text, words);
    require(index >= 0, option, wanted, text);
    while (index--)
        words = strchr(words, ' ') + 1;
    return ht_must(ht_arena_strndup(arena, words, strcspn(words, " ")));
}

static const char *parse_switch(const char *option, const char *text) {
    int index = ht_value_choice(text, "off on no yes false true 0 1");
    require(index >= 0, option, "on or off", text);
    return index % 2 ? "on" : "off";
}

// Names, with commas or spaces between them.
static const char *parse_metrics(const char *text, ht_arena *arena) {
    const char *list = "";
    for (char *rest = ht_must(ht_arena_strdup(arena, text)), *name;
         (name = strsep(&rest, ", \t\r\n"));)
        if (*name)
            list = ht_must(ht_arena_printf(arena, "%s,%s", list, name));
    require(*list, "--metrics", "counter names", text);
    return list + 1;
}

static const char *parse_seed(const char *text, ht_arena *arena) {
    enum {
        PICKED_SEEDS = 1000000, // short enough to type again
    };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return text ? parse_count("--jitter", text, 0, arena)
                : ht_must(ht_arena_printf(arena, "%ld", now.tv_nsec % PICKED_SEEDS));
}

enum {
    NO_REPORT = 256,
    LAUNCH_EVERY,
    NVTX,
    FROM_START,
    SMS,
    BUFFER,
    DETAIL,
    JITTER,
    METRICS,
    NO_METRICS,
    NO_ORIGINS,
    TIMELINE,
    HANG_TIMEOUT,
    KILL_ON_HANG,
};

static void apply(ht_record_options *options, int option, const char *text, ht_arena *arena) {
    switch (option) {
    case 'o': options->output = parse_output(text, arena); break;
    case 'k': options->kernel = parse_kernel(text); break;
    case 's': options->launch_skip = parse_count("--launch-skip", text, 0, arena); break;
    case 'c': options->launch_count = parse_count("--launch-count", text, 1, arena); break;
    case LAUNCH_EVERY: options->launch_every = parse_count("--launch-every", text, 1, arena); break;
    case NVTX: options->nvtx = require(*text, "--nvtx", "a range's name", text); break;
    case SMS: options->sms = parse_sms(text, arena); break;
    case BUFFER: options->buffer = parse_buffer(text, arena); break;
    case FROM_START: options->from_start = parse_switch("--profile-from-start", text); break;
    case DETAIL:
        options->detail = parse_word("--detail", text, "outline pipeline full",
                                     "outline, pipeline or full", arena);
        break;
    case JITTER: options->jitter = parse_seed(text, arena); break;
    case METRICS: options->metrics = text ? parse_metrics(text, arena) : "on"; break;
    case NO_METRICS: options->metrics = "off"; break;
    case TIMELINE:
        options->timeline =
            parse_word("--timeline", text, "full sampled off", "full, sampled or off", arena);
        break;
    case NO_ORIGINS: options->no_origins = "1"; break;
    case HANG_TIMEOUT: options->hang_timeout = parse_timeout(text, arena); break;
    case KILL_ON_HANG: options->kill_on_hang = "1"; break;
    case NO_REPORT: options->no_report = true; break;
    default: print_help(); exit(ht_finish_output(0));
    }
}

ht_record_options ht_record_options_parse(int argc, char **argv, ht_arena *arena) {
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'},
        {"no-report", no_argument, NULL, NO_REPORT},
        {"kernel", required_argument, NULL, 'k'},
        {"launch-skip", required_argument, NULL, 's'},
        {"launch-count", required_argument, NULL, 'c'},
        {"launch-every", required_argument, NULL, LAUNCH_EVERY},
        {"nvtx", required_argument, NULL, NVTX},
        {"profile-from-start", required_argument, NULL, FROM_START},
        {"sms", required_argument, NULL, SMS},
        {"buffer", required_argument, NULL, BUFFER},
        {"detail", required_argument, NULL, DETAIL},
        {"jitter", optional_argument, NULL, JITTER},
        {"metrics", optional_argument, NULL, METRICS},
        {"no-metrics", no_argument, NULL, NO_METRICS},
        {"timeline", required_argument, NULL, TIMELINE},
        {"no-origins", no_argument, NULL, NO_ORIGINS},
        {"hang-timeout", required_argument, NULL, HANG_TIMEOUT},
        {"kill-on-hang", no_argument, NULL, KILL_ON_HANG},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    ht_record_options options = {0};
    for (int option; (option = ht_next_option(argc, argv, "+:o:k:s:c:h", known)) != -1;)
        apply(&options, option, optarg, arena);
    if (options.jitter && options.detail && strcmp(options.detail, "full") != 0)
        ht_usage_error("record", "--jitter records at full detail; leave out --detail %s",
                       options.detail);
    if (optind == argc)
        ht_usage_error("record", "no program to run");
    options.command = argv + optind;
    return options;
}
