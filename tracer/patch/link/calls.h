// Code outside the kernel's own section gets no probes, so it must need none and disturb none.
#ifndef HT_PATCH_LINK_CALLS_H
#define HT_PATCH_LINK_CALLS_H

#include "patch/sass/program.h"

ht_refusal ht_calls_check(const ht_cubin *cubin, const ht_symbol *kernel,
                          const ht_program *program);

#endif
