// Buffers that are used again while a TMA store may still be reading them.
#ifndef HT_FAULTS_STORES_H
#define HT_FAULTS_STORES_H

#include "faults/ledger.h"

// The first such reuse, if any. Adds the stores whose sources are known to `checked`.
ht_verdict ht_stores_check(const ht_cluster *cluster, uint64_t *checked);

#endif
