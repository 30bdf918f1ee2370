// A twin is a second module, with its own copy of every variable. Left so, it would compute wrong
// results silently, so it is made to share the original's, or refused.
#ifndef HT_PATCH_LINK_VARIABLES_H
#define HT_PATCH_LINK_VARIABLES_H

#include "patch/emit/weave.h"
#include "patch/link/edit.h"
#include "twin/twin.h"

// Why the code that the kernel calls outside its own section is unsafe for probes, or NULL.
ht_refusal ht_calls_check(const ht_cubin *cubin, const ht_symbol *kernel,
                          const ht_program *program);

// Turns the relocations that name variables into the twin's bindings, and lists its constants.
// The bindings hold offsets in the file, so this is the last edit.
ht_refusal ht_variables_share(ht_edit *edit, const ht_symbol *kernel, const ht_program *program,
                              const ht_woven *woven, ht_twin *twin);

#endif
