// Gives a kernel one more parameter, the ht_probe_args.
#ifndef HT_PATCH_LINK_PARAMETERS_H
#define HT_PATCH_LINK_PARAMETERS_H

#include "patch/link/edit.h"
#include "twin/twin.h"

// Lists the parameters in `twin`, the new one last, and sets `arguments` to its offset in the
// constant bank.
ht_refusal ht_parameters_plan(const ht_cubin *cubin, const ht_symbol *kernel, ht_arena *arena,
                              ht_twin *twin, unsigned *arguments);
// Changes the layout of the kernel's attributes, so it comes after every other edit to them.
void ht_parameters_extend(ht_edit *edit, const ht_symbol *kernel, const ht_twin *twin);

#endif
