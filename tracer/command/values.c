#include "command/values.h"

#include "base/arena.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

int ht_getopt(int argc, char **argv, const char *letters, const struct option *options,
              int *index) {
    static ht_arena arena; // options last as long as the program
    optarg = NULL;
    int option = getopt_long(argc, argv, letters, options, index);
    const char *word = argv[optind - 1], *home = getenv("HOME");
    if (optarg && optarg == word + 2 && *optarg == '=')
        optarg++;
    if (optarg && optarg != word && home && strncmp(optarg, "~/", 2) == 0)
        optarg = ht_must(ht_arena_printf(&arena, "%s%s", home, optarg + 1));
    return option;
}

static const char *past_spaces(const char *text) {
    return text + strspn(text, SPACES);
}

int ht_value_choice(const char *text, const char *words) {
    text = past_spaces(text);
    for (int index = 0; *words; index++) {
        size_t length = strcspn(words, " ");
        if (strncasecmp(text, words, length) == 0 && !*past_spaces(text + length))
            return index;
        words = past_spaces(words + length);
    }
    return -1;
}

// Steps past the digits, and the spaces around them.
static bool read_whole(const char **text, uint64_t *number) {
    const char *start = past_spaces(*text);
    if (!isdigit((unsigned char)*start))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(start, &end, 10);
    *text = past_spaces(end);
    return errno == 0;
}

bool ht_value_whole(const char *text, uint64_t least, uint64_t most, uint64_t *number) {
    return read_whole(&text, number) && !*text && *number >= least && *number <= most;
}

bool ht_value_measure(const char *text, const ht_value_unit *units, double *number) {
    char *end;
    *number = strtod(text, &end);
    if (end == text || !isfinite(*number))
        return false;
    for (; units && units->words; units++)
        if (ht_value_choice(end, units->words) >= 0) {
            *number *= units->factor;
            return true;
        }
    return !*past_spaces(end);
}

bool ht_value_set(const char *text, bool *chosen, uint64_t limit) {
    do {
        uint64_t first, last;
        if (!read_whole(&text, &first))
            return false;
        last = first;
        if (*text == '-') {
            text++;
            if (!read_whole(&text, &last))
                return false;
        }
        if (last < first || last >= limit)
            return false;
        memset(chosen + first, true, last - first + 1);
        text = past_spaces(text + (*text == ','));
    } while (*text);
    return true;
}
