#include "options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "command/endings.h"
#include "command/own_files.h"
#include "command/values.h"

enum {
    FORMAT = 256,
    LAUNCH,
    BRIEF,
    ALL,
    FAIL_OVER,
    SMS,
    WARPS,
    NVTX,
    SOURCE_DIR
};

#define COMMON_OPTIONS                                                                             \
    {"format", required_argument, NULL, FORMAT}, {"output", required_argument, NULL, 'o'}, {       \
        "help", no_argument, NULL, 'h'                                                             \
    }

// An output's format follows from its name's ending, unless --format says otherwise.
typedef struct format {
    const char *name;
    const char *spellings; // for --format
    const char *ending;    // the format's name in command/endings.c
} format;

static const struct command {
    const char *name, *format_list, *usage;
    format formats[5];
    struct option options[10];
} COMMANDS[] = {
    [HT_COMMAND_REPORT] =
        {
            "report",
            "text, json, html or svg",
            "Usage: hopper-trace report TRACE... [options]\n"
            "\n"
            "Says where the GPU's time goes, why the tensor cores idled, and what a fix is worth.\n"
            "Several traces are read as one.\n"
            "\n"
            "  --format FORMAT   text, json, html or svg; by default as FILE ends, or text\n"
            "  -o FILE           write there, not to standard output\n"
            "  --launch ID       only this launch; text and svg otherwise pick a typical warm one\n"
            "  -k REGEX          only kernels whose name matches; also --kernel\n"
            "  --nvtx RANGE      only what was launched in this NVTX range\n"
            "  --source-dir DIR  where to find sources that the trace lacks; may be repeated\n"
            "  --brief           text: the diagnosis without the figures behind it\n"
            "  --all             text: every kernel and note, however long that makes it\n",
            {{"text", "text txt", "text"},
             {"json", "json", "json"},
             {"html", "html htm", "html"},
             {"svg", "svg", "svg"}},
            {COMMON_OPTIONS,
             {"launch", required_argument, NULL, LAUNCH},
             {"kernel", required_argument, NULL, 'k'},
             {"nvtx", required_argument, NULL, NVTX},
             {"source-dir", required_argument, NULL, SOURCE_DIR},
             {"brief", no_argument, NULL, BRIEF},
             {"all", no_argument, NULL, ALL}},
        },
    [HT_COMMAND_DIFF] =
        {
            "diff",
            "text, json or html",
            "Usage: hopper-trace diff BEFORE AFTER [options]\n"
            "\n"
            "Compares two traces: their steps, and their kernels cause by cause. Kernels are "
            "matched\n"
            "by name and shape, or one against one.\n"
            "\n"
            "  --format FORMAT       text, json or html; by default as FILE ends, or text\n"
            "  -o FILE               write there, not to standard output\n"
            "  --fail-over PERCENT   exit 1 if a kernel's median untraced time grew by more than "
            "this\n"
            "  -k, --kernel REGEX    only these kernels; a second -k is for AFTER\n"
            "  --nvtx RANGE          only what was launched in this NVTX range; the same\n"
            "  --source-dir DIR      where to find sources that the traces lack\n"
            "  --all                 text: every kernel in full\n",
            {{"text", "text txt", "text"}, {"json", "json", "json"}, {"html", "html htm", "html"}},
            {COMMON_OPTIONS,
             {"kernel", required_argument, NULL, 'k'},
             {"nvtx", required_argument, NULL, NVTX},
             {"source-dir", required_argument, NULL, SOURCE_DIR},
             {"fail-over", required_argument, NULL, FAIL_OVER},
             {"all", no_argument, NULL, ALL}},
        },
    [HT_COMMAND_EXPORT] =
        {
            "export",
            "perfetto, chrome or csv",
            "Usage: hopper-trace export TRACE --format FORMAT -o FILE [options]\n"
            "\n"
            "Writes a trace for other tools.\n"
            "\n"
            "  --format FORMAT   perfetto, chrome or csv; by default as FILE ends\n"
            "  -o FILE           where to write; - is standard output\n"
            "  --launch ID       only this launch\n"
            "  --sms LIST        only these SMs, such as 0,8-15\n"
            "  --warps           a track for each warp, as well as for each role\n",
            {{"perfetto", "perfetto pftrace", "perfetto"},
             {"chrome", "chrome json", "json"},
             {"csv", "csv", "csv"}},
            {COMMON_OPTIONS,
             {"launch", required_argument, NULL, LAUNCH},
             {"sms", required_argument, NULL, SMS},
             {"warps", no_argument, NULL, WARPS}},
        },
};

const char *ht_report_usage(ht_report_command command) {
    return COMMANDS[command].usage;
}

static bool take_launch(ht_report_options *options, const char *text, ht_error *error) {
    uint64_t id = 0;
    bool valid = ht_value_whole(text, 1, UINT32_MAX, &id);
    options->launch = (uint32_t)id;
    return valid || HT_FAIL(error, "--launch takes a launch's id, from 1, not \"%s\"", text);
}

static bool take_threshold(ht_report_options *options, const char *text, ht_error *error) {
    static const ht_value_unit percent[] = {{"%", 1}, {0}};
    return (ht_value_measure(text, percent, &options->fail_over_pct) &&
            options->fail_over_pct >= 0) ||
           HT_FAIL(error, "--fail-over takes a percentage such as 2.5, not \"%s\"", text);
}

// The first is for both sides of a diff, until there is a second.
static bool take_selection(const ht_report_options *options, const char **before,
                           const char **after, const char *name, ht_error *error) {
    if (*before && (options->command != HT_COMMAND_DIFF || *after != *before))
        return HT_FAIL(error, "%s is given too often", name);
    *before = *before ? *before : optarg;
    *after = optarg;
    return true;
}

static bool take_option(ht_report_options *options, int option, const char *word, ht_error *error) {
    ht_selection *sides = options->selections;
    switch (option) {
    case 'k':
        return take_selection(options, &sides[0].kernel, &sides[1].kernel, "--kernel", error) &&
               ht_selection_check(sides[1], error);
    case SOURCE_DIR: return ht_source_dirs_add(&options->source_dirs, optarg, error);
    case NVTX: return take_selection(options, &sides[0].nvtx, &sides[1].nvtx, "--nvtx", error);
    case FORMAT: options->format = optarg; return true;
    case 'o': options->output = optarg; return true;
    case 'h': return options->help = true;
    case LAUNCH: return take_launch(options, optarg, error);
    case BRIEF: return options->brief = true;
    case ALL: return options->all = true;
    case FAIL_OVER: return take_threshold(options, optarg, error);
    case SMS: options->sms = optarg; return true;
    case WARPS: return options->warps = true;
    case ':': return HT_FAIL(error, "%s needs a value", word);
    default: return HT_FAIL(error, "%s has no option %s", options->name, word);
    }
}

static const format *find_format(const struct command *command, const char *asked,
                                 const ht_file_ending *ending) {
    for (const format *known = command->formats; known->name; known++)
        if (asked ? ht_value_choice(asked, known->spellings) >= 0
                  : ending && !strcmp(ending->format, known->ending))
            return known;
    return NULL;
}

static bool settle_format(ht_report_options *options, ht_error *error) {
    const struct command *command = &COMMANDS[options->command];
    const char *asked = options->format;
    const ht_file_ending *ending = options->output ? ht_file_ending_of(options->output) : NULL;
    const format *found = find_format(command, asked, ending);
    if (asked && !found)
        return HT_FAIL(error, "%s writes %s, not \"%s\"", command->name, command->format_list,
                       asked);
    // One kind of text may go under another's name on request, but no reader would open these.
    bool misleads =
        ending && (!found || (ending->is_binary && strcmp(ending->format, found->ending) != 0));
    // Writing over a trace is refused later, in plainer words.
    if (misleads && ht_file_kind_of(options->output) != HT_FILE_TRACE)
        return HT_FAIL(error, "the name %s is for %s, and %s writes %s%s", options->output,
                       ending->format, command->name, found ? found->name : command->format_list,
                       strcmp(ending->format, "png") ? "" : "; `view --screenshot` writes png");
    options->format = found ? found->name : "text";
    return found || options->command != HT_COMMAND_EXPORT ||
           HT_FAIL(error, "export needs --format: %s", command->format_list);
}

static bool check_operands(ht_report_options *options, ht_error *error) {
    if (options->command == HT_COMMAND_DIFF && options->trace_count != 2)
        return HT_FAIL(error, "diff needs two traces, BEFORE and AFTER");
    if (!options->trace_count)
        return HT_FAIL(error, "%s needs a trace", options->name);
    if (options->command == HT_COMMAND_EXPORT && !options->output)
        return HT_FAIL(error, "export needs -o FILE");
    if (options->output && !*options->output)
        return HT_FAIL(error, "the output's name is empty");
    if (options->output && !strcmp(options->output, "-"))
        options->output = NULL;
    return true;
}

bool ht_report_options_parse(ht_report_options *options, int argc, char **argv, ht_error *error) {
    *options = (ht_report_options){.fail_over_pct = NAN};
    for (size_t i = 0; argc > 1 && i < HT_COUNT(COMMANDS); i++) {
        if (!strcmp(argv[1], COMMANDS[i].name)) {
            options->command = i;
            options->name = COMMANDS[i].name;
        }
    }
    if (!options->name)
        return HT_FAIL(error, "the commands are report, diff and export");
    argc--;
    argv++;
    opterr = 0;
    const char *letters = options->command == HT_COMMAND_EXPORT ? ":o:h" : ":o:hk:";
    for (int option; (option = ht_getopt(argc, argv, letters, COMMANDS[options->command].options,
                                         NULL)) != -1;) {
        char letter[] = {'-', (char)optopt, '\0'};
        bool is_letter = option == '?' && optopt > 0 && optopt < FORMAT;
        if (!take_option(options, option, is_letter ? letter : argv[optind - 1], error))
            return false;
    }
    options->traces = (const char *const *)argv + optind;
    options->trace_count = argc - optind;
    return options->help || (settle_format(options, error) && check_operands(options, error));
}
