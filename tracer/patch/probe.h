// A probe writes one record at one place in the code.
#ifndef HT_PATCH_PROBE_H
#define HT_PATCH_PROBE_H

#include "patch/probe_table.h"
#include "patch/program.h"

// In the order of execution around an instruction.
typedef enum ht_side {
    HT_ON_EDGE, // only on the way in from certain instructions
    HT_BEFORE,
    HT_AFTER,
} ht_side;

typedef struct ht_point {
    uint32_t at;
    ht_side side;
    ht_indexes from; // for HT_ON_EDGE
} ht_point;

typedef struct ht_probe {
    ht_point point;
    ht_record_type type;
    ht_predicate guard;
    ht_address address; // of an operand
    uint32_t id;
} ht_probe;

typedef struct ht_probes {
    ht_probe *items;
    uint32_t count;
} ht_probes;

// Whether the probe's stamp gives the time that later events are derived from.
static inline bool ht_probe_sets_time(const ht_probe *probe) {
    return probe->type.form != HT_FORM_OPERAND && probe->type.role != HT_ROLE_EPOCH;
}

// Probes on an edge run together if they share their list of sources.
static inline bool ht_point_same(const ht_point *a, const ht_point *b) {
    return a->at == b->at && a->side == b->side && a->from.items == b->from.items;
}

#endif
