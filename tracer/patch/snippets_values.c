// Fetching the values that full detail records.
#include "patch/draft.h"

// Where a tensor map keeps the shape of its box, as `tensormap.replace` writes it.
static const struct map_field {
    ht_record_role role;
    unsigned offset;
    ht_access_size size;
} MAP_FIELDS[] = {
    {HT_ROLE_MAP_FORMAT, 0x08, HT_ACCESS_16},  {HT_ROLE_MAP_STRIDES, 0x34, HT_ACCESS_16},
    {HT_ROLE_MAP_BOX_0, 0x37, HT_ACCESS_8},    {HT_ROLE_MAP_BOX_1_2, 0x38, HT_ACCESS_16},
    {HT_ROLE_MAP_BOX_3_4, 0x3a, HT_ACCESS_16},
};

enum {
    RANK_SHIFT = 24,
    MAP_BITS = 32,
    EARLY_BYTES = 1024,
};

static void put_register(ht_draft *out, unsigned id, unsigned shift) {
    ht_address source = HT_NO_ADDRESS;
    *(id < HT_UR ? &source.base : &source.uniform) = (uint16_t)id;
    if (id < HT_UR && shift) {
        ht_put_shift_right(out, HT_SCRATCH, id, shift);
        return;
    }
    ht_put_address(out, &source, 0);
    if (shift)
        ht_put_shift_right(out, HT_SCRATCH, HT_SCRATCH, shift);
}

// With no register to sum into, the value is zero, which no sum can be.
static void sum_over_lanes(ht_draft *out, ht_predicate lanes) {
    unsigned sum = out->with->spare_uniform;
    if (sum == HT_NO_REGISTER) {
        ht_put_add(out, HT_SCRATCH, HT_RZ, 0);
        return;
    }
    if (lanes.id < HT_UP)
        ht_guard(ht_put_add(out, HT_SCRATCH, HT_RZ, 0), (ht_predicate){lanes.id, !lanes.negated});
    ht_put_load(out, ht_sass_sum_lanes(sum - HT_UR, HT_SCRATCH), HT_SCRATCH);
    ht_await_own(out);
    put_register(out, sum, 0);
}

static void put_lanes(ht_draft *out, const ht_probe *probe) {
    if (probe->address.base == HT_NO_REGISTER) {
        ht_put_add(out, HT_SCRATCH, HT_RZ, 1);
    } else {
        ht_put_address(out, &probe->address, 0);
        ht_put_shift_right(out, HT_SCRATCH, HT_SCRATCH, RANK_SHIFT);
        ht_put(out, ht_sass_bit(HT_SCRATCH, HT_SCRATCH), HT_UNIT_OTHER, HT_SCRATCH,
               HT_FROM(HT_SCRATCH));
        ht_put_shift_add(out, HT_SCRATCH, HT_SCRATCH, HT_LANES_BITS, 1);
    }
    sum_over_lanes(out, probe->guard);
}

void ht_put_value(ht_draft *out, const ht_probe *probe) {
    for (const struct map_field *field = MAP_FIELDS; field < MAP_FIELDS + HT_COUNT(MAP_FIELDS);
         field++)
        if (field->role == probe->type.role) {
            ht_put_load(out,
                        ht_sass_load_uniform_address(HT_SCRATCH, field->size, probe->source - HT_UR,
                                                     field->offset),
                        probe->source);
            ht_await_own(out);
            return;
        }
    if (probe->type.role == HT_ROLE_LANES) {
        put_lanes(out, probe);
    } else if (probe->type.role == HT_ROLE_OFFSET_SUM) {
        ht_put_address(out, &probe->address, 0);
        ht_put_and(out, HT_SCRATCH, HT_SCRATCH, (1U << RANK_SHIFT) - 1);
        sum_over_lanes(out, probe->guard);
    } else {
        put_register(out, probe->source, probe->shift);
    }
}

// Leaves `wanted` nonzero at a site's first execution. Sites past the last bit always want it.
static void want_once(ht_draft *out, unsigned wanted, unsigned map, ht_predicate executing) {
    unsigned unread = out->with->unread_maps;
    ht_put_uniform_add(out, wanted, HT_NO_REGISTER, 0);
    if (map >= MAP_BITS) {
        ht_guard(ht_put_uniform_add(out, wanted, wanted, 1), executing);
        return;
    }
    ht_guard(ht_put(out, ht_sass_uniform_and(wanted - HT_UR, unread - HT_UR, 1U << map),
                    HT_UNIT_UNIFORM, wanted, HT_FROM(unread, wanted)),
             executing);
    ht_put(out, ht_sass_uniform_add_register(unread - HT_UR, unread - HT_UR, wanted - HT_UR, true),
           HT_UNIT_UNIFORM, unread, HT_FROM(unread, wanted));
}

// With no register to remember in, maps are read while the warp has written little: the count less
// EARLY_BYTES is then negative.
static void want_early(ht_draft *out, unsigned wanted, ht_predicate executing) {
    ht_put_uniform_add(out, wanted, HT_NO_REGISTER, 0);
    ht_guard(ht_put_uniform_add(out, wanted, HT_UR + HT_WRITTEN, 0U - EARLY_BYTES), executing);
    ht_put(out, ht_sass_uniform_and(wanted - HT_UR, wanted - HT_UR, 1U << 31), HT_UNIT_UNIFORM,
           wanted, HT_FROM(wanted));
}

ht_snippet ht_snippet_first_time(const ht_resources *with, const ht_probe *probe, unsigned map,
                                 unsigned predicate) {
    ht_draft out = {.with = with};
    unsigned wanted = with->spare_uniform;
    if (with->unread_maps != HT_NO_REGISTER)
        want_once(&out, wanted, map, probe->guard);
    else
        want_early(&out, wanted, probe->guard);
    ht_put(&out, ht_sass_nonzero_and(predicate - HT_P, wanted - HT_UR, HT_TRUE), HT_UNIT_OTHER,
           predicate, HT_FROM(wanted));
    return out.code;
}
