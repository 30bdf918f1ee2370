#include "cli/usage.h"

#include "base/error.h"
#include "base/text.h"
#include "command/values.h"
#include "format/names.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void ht_usage_error(const char *command, const char *format, ...) {
    ht_error error;
    va_list args;
    va_start(args, format);
    vsnprintf(error.message, sizeof error.message, format, args);
    va_end(args);
    ht_say("%s; see `hopper-trace %s --help`", error.message, command);
    exit(HT_EXIT_USAGE);
}

int ht_next_option(int argc, char **argv, const char *letters, const struct option *options) {
    int option = ht_getopt(argc, argv, letters, options, NULL);
    if (option == ':')
        ht_usage_error(argv[0], "%s needs a value", argv[optind - 1]);
    if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
        ht_usage_error(argv[0], "unknown option -%c", optopt);
    if (option == '?')
        ht_usage_error(argv[0], "unknown option %s", argv[optind - 1]);
    return option;
}

void ht_kernel_pattern(const char *command, const char *text, regex_t *pattern) {
    int status = regcomp(pattern, text, REG_EXTENDED | REG_NOSUB);
    if (status == 0)
        return;
    char cause[128];
    regerror(status, pattern, cause, sizeof cause);
    ht_usage_error(command, "--kernel '%s' is not a regular expression: %s", text, cause);
}

bool ht_kernel_matches(const regex_t *pattern, const char *symbol, ht_arena *scratch) {
    return !pattern || regexec(pattern, symbol, 0, NULL, 0) == 0 ||
           regexec(pattern, ht_name_demangle(symbol, scratch), 0, NULL, 0) == 0;
}

int ht_finish_output(int status) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    ht_say("cannot write the output: %s", strerror(errno));
    return HT_EXIT_FAILED;
}
