// A library's kernel often reads arguments that were never initialised, so that one problem comes
// as many shapes. With no probes to count its work, the geometry and the duration have to tell.
#ifndef HT_FORMAT_KIN_H
#define HT_FORMAT_KIN_H

#include "format/records.h"

bool ht_sizes_are_near(uint32_t a, uint32_t b);
bool ht_grids_are_near(const uint32_t a[3], const uint32_t b[3]);

// Of two shapes of one kernel. Kin that take alike times are taken to do the same work.
bool ht_shapes_are_kin(const ht_shape *a, const ht_shape *b);
bool ht_times_are_alike(double a_ns, double b_ns);

#endif
