// The one place outside the patcher that reads SASS. Every trace has each site's instruction, so
// what is read from it is known of old traces too.
#ifndef HT_FORMAT_SITE_SASS_H
#define HT_FORMAT_SITE_SASS_H

#include "format/kernel.h"

// Fills in the fields and flags that follow from `sass` and `label`.
void ht_site_read_sass(ht_site *site);

#endif
