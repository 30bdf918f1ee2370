// The values of options, as people type them: in any case, and with spaces around their parts.
#ifndef HT_COMMAND_VALUES_H
#define HT_COMMAND_VALUES_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

// getopt_long, but `-o=x` gives "x", and a "~/" that the shell left, as after "=", is expanded.
int ht_getopt(int argc, char **argv, const char *letters, const struct option *options, int *index);

// Which of `words`, separated by spaces, the text is; or -1.
int ht_value_choice(const char *text, const char *words);

bool ht_value_whole(const char *text, uint64_t least, uint64_t most, uint64_t *number);

typedef struct ht_value_unit {
    const char *words; // its spellings; NULL ends a list
    double factor;
} ht_value_unit;

// A finite number, and perhaps one of the units (which may be NULL), by which it is multiplied.
bool ht_value_measure(const char *text, const ht_value_unit *units, double *number);

// Numbers and ranges below `limit`, such as "0-7, 64". Sets chosen[n] for each.
bool ht_value_set(const char *text, bool *chosen, uint64_t limit);

#endif
