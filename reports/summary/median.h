// The median of a list of figures.
#ifndef HT_SUMMARY_MEDIAN_H
#define HT_SUMMARY_MEDIAN_H

#include <stddef.h>

// Sorts the values. NAN if there are none.
double ht_median(double *values, size_t count);

#endif
