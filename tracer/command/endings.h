// What a file's name promises about its contents.
#ifndef HT_COMMAND_ENDINGS_H
#define HT_COMMAND_ENDINGS_H

#include <stdbool.h>

typedef struct ht_file_ending {
    const char *format; // as --format spells it, for those that a command writes
    const char *endings;
    bool is_binary;
} ht_file_ending;

// The format that the name ends in, in any case. NULL for an ending that promises none, as .log.
const ht_file_ending *ht_file_ending_of(const char *path);

#endif
