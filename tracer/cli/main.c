#include "base/text.h"
#include "cli/commands.h"
#include "cli/locate.h"
#include "cli/record_options.h"
#include "cli/usage.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void print_help(FILE *out) {
    fputs("hopper-trace shows why a Hopper kernel's tensor cores idled, and at which line.\n"
          "\n"
          "usage: hopper-trace [record] [options] [--] COMMAND [ARGS...]\n"
          "       hopper-trace report  TRACE... [--format text|json|html|svg] [-o FILE]\n"
          "       hopper-trace view    TRACE... [--screenshot FILE.png]\n"
          "       hopper-trace diff    BEFORE AFTER [--fail-over PERCENT]\n"
          "       hopper-trace export  TRACE --format perfetto|chrome|csv -o FILE\n"
          "       hopper-trace inspect FILE [--format text|json] [--patched OUT.cubin]\n"
          "       hopper-trace doctor\n"
          "       hopper-trace --version\n"
          "\n"
          "  record   run an unmodified program and trace its kernels (the default)\n"
          "  report   diagnose a trace; needs no GPU\n"
          "  view     open a trace in a window\n"
          "  diff     compare two traces\n"
          "  export   convert a trace for other tools\n"
          "  inspect  list the probe sites in a cubin, executable or library; needs no GPU\n"
          "  doctor   check that this machine can record\n"
          "\n"
          "Each takes --help. The options of record:\n",
          out);
    ht_record_options_help(out);
}

// Reports and the viewer are programs of their own, so that a server needs neither SDL2 nor cairo.
static int hand_over(const char *program, char **argv, const char *remedy) {
    ht_arena arena = {0};
    argv[0] = ht_locate_own(program, &arena);
    execv(argv[0], argv);
    ht_say("cannot run %s: %s. %s", argv[0], strerror(errno), remedy);
    ht_arena_free(&arena);
    return HT_EXIT_FAILED;
}

static bool is(const char *word, const char *name) {
    return strcmp(word, name) == 0;
}

static int dispatch(int argc, char **argv) {
    const char *word = argv[1];
    if (is(word, "report") || is(word, "diff") || is(word, "export"))
        return hand_over("hopper-trace-report", argv, "Install hopper-trace again.");
    if (is(word, "view"))
        return hand_over("hopper-trace-view", argv + 1,
                         "The viewer is built only where SDL2 and cairo are installed; "
                         "`hopper-trace report --format html` needs neither.");
    if (is(word, "inspect"))
        return ht_command_inspect(argc - 1, argv + 1);
    if (is(word, "doctor"))
        return ht_command_doctor(argc - 1, argv + 1);
    if (is(word, "record"))
        return ht_command_record(argc - 1, argv + 1);
    argv[0] = "record";
    return ht_command_record(argc, argv);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return HT_EXIT_USAGE;
    }
    if (is(argv[1], "help") && argc > 2)
        return dispatch(3, (char *[]){argv[0], argv[2], "--help", NULL});
    if (is(argv[1], "--help") || is(argv[1], "-h") || is(argv[1], "help")) {
        print_help(stdout);
        return ht_finish_output(0);
    }
    if (is(argv[1], "--version") || is(argv[1], "-V")) {
        puts("hopper-trace " HT_VERSION);
        return ht_finish_output(0);
    }
    return dispatch(argc, argv);
}
