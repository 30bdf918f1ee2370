#include "options.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

enum {
    FORMAT = 256,
    LAUNCH,
    BRIEF,
    ALL,
    FAIL_OVER,
    SMS,
    WARPS
};

#define COMMON_OPTIONS                                                                             \
    {"format", required_argument, NULL, FORMAT}, {"output", required_argument, NULL, 'o'}, {       \
        "help", no_argument, NULL, 'h'                                                             \
    }

// An output's format follows from its name's ending, unless --format says otherwise.
typedef struct format {
    const char *name, *ending;
} format;

static const struct command {
    const char *name, *format_list, *usage;
    format formats[5];
    struct option options[7];
} COMMANDS[] = {
    [HT_COMMAND_REPORT] =
        {
            "report",
            "text, json, html or svg",
            "Usage: hopper-trace report TRACE... [options]\n"
            "\n"
            "Says why the tensor cores idled, at which line, and what a fix is worth.\n"
            "Several traces are read as one.\n"
            "\n"
            "  --format FORMAT   text, json, html or svg; by default as FILE ends, or text\n"
            "  -o FILE           write there, not to standard output\n"
            "  --launch ID       only this launch; text and svg otherwise pick a typical warm one\n"
            "  --brief           text: the diagnosis without the figures behind it\n"
            "  --all             text: every kernel and note, however long that makes it\n",
            {{"text", ".txt"}, {"json", ".json"}, {"html", ".html"}, {"svg", ".svg"}},
            {COMMON_OPTIONS,
             {"launch", required_argument, NULL, LAUNCH},
             {"brief", no_argument, NULL, BRIEF},
             {"all", no_argument, NULL, ALL}},
        },
    [HT_COMMAND_DIFF] =
        {
            "diff",
            "text, json or html",
            "Usage: hopper-trace diff BEFORE AFTER [options]\n"
            "\n"
            "Compares two traces, cause by cause. Kernels are matched by name, or one against "
            "one.\n"
            "\n"
            "  --format FORMAT       text, json or html; by default as FILE ends, or text\n"
            "  -o FILE               write there, not to standard output\n"
            "  --fail-over PERCENT   exit 1 if a kernel's median untraced time grew by more than "
            "this\n"
            "  --all                 text: every kernel in full\n",
            {{"text", ".txt"}, {"json", ".json"}, {"html", ".html"}},
            {COMMON_OPTIONS,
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
            {{"perfetto", ".pftrace"}, {"chrome", ".json"}, {"csv", ".csv"}},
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
    char *end;
    unsigned long long id = strtoull(text, &end, 10);
    options->launch = (uint32_t)id;
    return (!*end && id && id <= UINT32_MAX) ||
           HT_FAIL(error, "--launch takes a launch's id, from 1, not \"%s\"", text);
}

static bool take_threshold(ht_report_options *options, const char *text, ht_error *error) {
    char *end;
    options->fail_over_pct = strtod(text, &end);
    return (end != text && (!*end || !strcmp(end, "%")) && isfinite(options->fail_over_pct) &&
            options->fail_over_pct >= 0) ||
           HT_FAIL(error, "--fail-over takes a percentage such as 2.5, not \"%s\"", text);
}

static bool take_option(ht_report_options *options, int option, const char *word, ht_error *error) {
    switch (option) {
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

static bool settle_format(ht_report_options *options, ht_error *error) {
    const struct command *command = &COMMANDS[options->command];
    const char *ending = options->output ? strrchr(options->output, '.') : NULL;
    for (const format *known = command->formats; known->name; known++) {
        if (options->format ? !strcmp(options->format, known->name)
                            : ending && !strcmp(ending, known->ending)) {
            options->format = known->name;
            return true;
        }
    }
    if (options->format)
        return HT_FAIL(error, "%s writes %s, not \"%s\"", command->name, command->format_list,
                       options->format);
    options->format = "text";
    return options->command != HT_COMMAND_EXPORT ||
           HT_FAIL(error, "export needs --format: %s", command->format_list);
}

static bool check_operands(ht_report_options *options, ht_error *error) {
    if (options->command == HT_COMMAND_DIFF && options->trace_count != 2)
        return HT_FAIL(error, "diff needs two traces, BEFORE and AFTER");
    if (!options->trace_count)
        return HT_FAIL(error, "%s needs a trace", options->name);
    if (options->command == HT_COMMAND_EXPORT && !options->output)
        return HT_FAIL(error, "export needs -o FILE");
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
    for (int option; (option = getopt_long(argc, argv, ":o:h", COMMANDS[options->command].options,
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
