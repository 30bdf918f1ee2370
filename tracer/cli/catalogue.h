// The kernels of a file that `inspect` is to look at. Making it needs no disassembler.
#ifndef HT_CLI_CATALOGUE_H
#define HT_CLI_CATALOGUE_H

#include "cubin/fatbin.h"

#include <regex.h>

typedef struct ht_catalogued_kernel {
    const char *name;
    const ht_fatbin_image *image;
    uint32_t architecture;
    bool has_pipeline;
} ht_catalogued_kernel;

typedef struct ht_catalogue {
    ht_catalogued_kernel *kernels; // Hopper's; or, if it has none, those of one other architecture
    size_t count;
    size_t omitted;    // kernels with neither TMA nor WGMMA, where there are too many to list
    size_t unreadable; // cubins
    ht_error why_unreadable;
} ht_catalogue;

// `pattern` may be NULL. Fails if no kernel is left; the message begins with a verb.
bool ht_catalogue_make(const void *file, size_t size, const regex_t *pattern, ht_arena *arena,
                       ht_catalogue *catalogue, ht_error *error);

#endif
