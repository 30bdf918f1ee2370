// Puts woven code into a cubin, and updates everything that names a place in the code.
#ifndef HT_PATCH_LINK_RELOCATE_H
#define HT_PATCH_LINK_RELOCATE_H

#include "patch/emit/weave.h"
#include "patch/link/edit.h"

void ht_relocate(ht_edit *edit, const ht_symbol *kernel, const ht_woven *woven);
// Where a byte of the original code went.
uint64_t ht_moved_offset(const ht_symbol *kernel, const ht_woven *woven, uint64_t offset);

#endif
