// The hardware gives a kernel its own module's __constant__ data, in bank 3. What a twin reads from
// that bank is therefore a copy, made before each launch. What it reaches by address is the
// original's: it takes the bank's address from its ht_probe_args, and not from the driver.
#ifndef HT_PATCH_LINK_CONSTANTS_H
#define HT_PATCH_LINK_CONSTANTS_H

#include "patch/emit/weave.h"
#include "patch/link/edit.h"
#include "twin/twin.h"

// The woven code is in `edit` already. `arguments` is where the ht_probe_args are in bank 0.
ht_refusal ht_constants_share(ht_edit *edit, const ht_symbol *kernel, const ht_program *program,
                              const ht_woven *woven, unsigned arguments, ht_twin *twin);

#endif
