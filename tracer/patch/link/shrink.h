// A twin never uses its own copies of the module's __device__ variables, so the large ones are cut
// down, and take none of the memory that the program may need.
#ifndef HT_PATCH_LINK_SHRINK_H
#define HT_PATCH_LINK_SHRINK_H

#include "patch/link/edit.h"

// Moves nothing in the file but those variables' initial values.
void ht_shrink_variables(ht_edit *edit);

#endif
