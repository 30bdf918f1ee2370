// A twin is a second module, with its own copy of every variable. Left so, it would compute wrong
// results silently. So each address that the driver would give it is one of three things: bound to
// the original's, known to be as good as the original's, or a reason to refuse.
#ifndef HT_PATCH_LINK_VARIABLES_H
#define HT_PATCH_LINK_VARIABLES_H

#include "patch/emit/weave.h"
#include "patch/link/edit.h"
#include "twin/twin.h"

// Whether the program may write it, so that the twin must use the original's.
bool ht_is_shared_variable(const ht_cubin *cubin, const ht_symbol *symbol);
// The driver finds a variable by its name.
ht_refusal ht_variable_check_name(const ht_cubin *cubin, const ht_symbol *variable);

// Turns the relocations that name variables into the twin's bindings. Those hold offsets in the
// file, so no section may grow afterwards.
ht_refusal ht_variables_share(ht_edit *edit, const ht_symbol *kernel, const ht_program *program,
                              const ht_woven *woven, ht_twin *twin);

#endif
