// Tells when two addresses in one stretch of straight code differ only by a constant.
#ifndef HT_PATCH_PLAN_ALIASES_H
#define HT_PATCH_PLAN_ALIASES_H

#include "patch/plan/probe.h"

// Sets `difference` to the second probe's address less the first's.
bool ht_addresses_differ_by(const ht_program *program, const ht_probe *first,
                            const ht_probe *second, uint32_t *difference);

#endif
