// A probe writes one record at one place in the code.
#ifndef HT_PATCH_PLAN_PROBE_H
#define HT_PATCH_PLAN_PROBE_H

#include "patch/sass/program.h"
#include "twin/probe_table.h"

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

// Some probes write no record.
typedef enum ht_duty {
    HT_RECORDS,
    // These look after the records that a loop holds (see held_records.h).
    HT_ENTERS,
    HT_LEAVES,
    HT_STORES_HELD,
    HT_COUNTS, // a batch's tensor cycles in an outline, or a turn of a loop of loads
    HT_DELAYS,
} ht_duty;

typedef struct ht_probe {
    ht_point point;
    ht_record_type type;
    ht_duty duty;
    uint32_t loop;   // whose records it looks after
    uint32_t amount; // that it counts
    ht_predicate guard;
    ht_address address; // of an operand
    uint16_t source;    // the register that a value comes from
    uint8_t shift;      // how far up in it
    uint8_t rewinds;    // first steps back over so many records, to write them again
    bool shadowed;      // must outlive a wrap
    bool once;          // part of a run that a warp executes only the first time
    bool is_rare;       // in a wait that has failed a first try
    uint32_t id;
} ht_probe;

typedef struct ht_probes {
    ht_probe *items;
    uint32_t count;
} ht_probes;

// Whether the probe's stamp gives the time that later events are derived from.
static inline bool ht_probe_sets_time(const ht_probe *probe) {
    return ht_form_is_stamp(probe->type.form) && probe->type.role != HT_RECORD_EPOCH;
}

// Probes on an edge run together if they share their list of sources.
static inline bool ht_point_same(const ht_point *a, const ht_point *b) {
    return a->at == b->at && a->side == b->side && a->from.items == b->from.items;
}

// Appends an unguarded probe.
static inline ht_probe *ht_probes_add(ht_probes *probes, ht_arena *arena, ht_point point,
                                      ht_record_type type) {
    ht_probe *probe = HT_PUSH(arena, probes->items, probes->count);
    *probe = (ht_probe){point, type, .guard = HT_ALWAYS, .address = HT_NO_ADDRESS,
                        .source = HT_NO_REGISTER};
    return probe;
}

// The same, for one that writes no record.
static inline ht_probe *ht_probes_add_duty(ht_probes *probes, ht_arena *arena, ht_point point,
                                           ht_duty duty, uint32_t loop) {
    ht_probe *probe =
        ht_probes_add(probes, arena, point, (ht_record_type){.form = HT_FORM_OPERAND});
    probe->duty = duty;
    probe->loop = loop;
    return probe;
}

#endif
