// Fetching the values that full detail records.
#include "patch/emit/snippet_builder.h"

#include "twin/device_buffer.h"

// Where a tensor map keeps the shape of its box, as `tensormap.replace` writes it.
static const struct map_field {
    ht_record_role role;
    unsigned offset;
    ht_access_size size;
} MAP_FIELDS[] = {
    {HT_RECORD_MAP_FORMAT, 0x08, HT_ACCESS_16},  {HT_RECORD_MAP_STRIDES, 0x34, HT_ACCESS_16},
    {HT_RECORD_MAP_BOX_0, 0x37, HT_ACCESS_8},    {HT_RECORD_MAP_BOX_1_2, 0x38, HT_ACCESS_16},
    {HT_RECORD_MAP_BOX_3_4, 0x3a, HT_ACCESS_16},
};

enum {
    RANK_SHIFT = 24,
    MAP_BITS = 32,
    EARLY_BYTES = 1024,
};

static const struct map_field *field_of(const ht_probe *probe) {
    for (size_t i = 0; i < HT_COUNT(MAP_FIELDS); i++)
        if (MAP_FIELDS[i].role == probe->type.role)
            return &MAP_FIELDS[i];
    return NULL;
}

static void put_register(ht_snippet_builder *out, unsigned holder, unsigned id) {
    ht_address source = HT_NO_ADDRESS;
    *(id < HT_UR ? &source.base : &source.uniform) = (uint16_t)id;
    ht_put_sum(out, holder, &source);
}

void ht_put_value_source(ht_snippet_builder *out, const ht_probe *probe, unsigned holder) {
    const struct map_field *field = field_of(probe);
    if (field) {
        ht_put_load(
            out,
            ht_sass_load_uniform_address(holder, field->size, probe->source - HT_UR, field->offset),
            probe->source);
        ht_registers_add(&out->code.items[out->code.count - 1].writes, holder);
    } else if (probe->type.role == HT_RECORD_LANES && probe->address.base == HT_NO_REGISTER) {
        ht_put_add(out, holder, HT_RZ, 1);
    } else if (probe->type.role == HT_RECORD_LANES || probe->type.role == HT_RECORD_OFFSET_SUM) {
        ht_put_sum(out, holder, &probe->address);
    } else {
        put_register(out, holder, probe->source);
    }
}

// A uniform register to work in, between two records. A kernel that uses them all leaves only the
// ring's mask, which then waits inside the cursor: set to the ring's end, where the shadow starts,
// the cursor's lowest one is the ring's size. A sink is followed by a word with that bit set too.
static unsigned take_uniform(ht_snippet_builder *out) {
    if (out->with->spare_uniform != HT_NO_REGISTER)
        return out->with->spare_uniform;
    ht_put_merge(out, HT_CURSOR, HT_RING_MASK, HT_RING_MASK);
    out->pin = true;
    ht_put_uniform_add(out, HT_UR + HT_CURSOR, HT_UR + HT_CURSOR, HT_RECORD_BYTES);
    return HT_UR + HT_RING_MASK;
}

static void give_back_uniform(ht_snippet_builder *out) {
    _Static_assert(offsetof(ht_warp_header, sink) % (2 * sizeof(uint32_t)) == 0, "see above");
    if (out->with->spare_uniform != HT_NO_REGISTER)
        return;
    ht_put_uniform_add(out, HT_UR + HT_RING_MASK, HT_UR + HT_CURSOR, 0U - HT_RECORD_BYTES);
    ht_put_merge(out, HT_RING_MASK, HT_URZ, HT_CURSOR);
    ht_put_uniform_add(out, HT_UR + HT_CURSOR, HT_UR + HT_CURSOR, 0U - HT_RECORD_BYTES);
    ht_put_merge(out, HT_CURSOR, HT_WRITTEN, HT_RING_MASK);
    out->pin = false;
}

static void sum_over_lanes(ht_snippet_builder *out, unsigned holder, ht_predicate lanes) {
    if (lanes.id < HT_UP)
        ht_guard(ht_put_add(out, holder, HT_RZ, 0), (ht_predicate){lanes.id, !lanes.negated});
    unsigned sum = take_uniform(out);
    ht_put_load(out, ht_sass_sum_lanes(sum - HT_UR, holder), holder);
    ht_await_own(out);
    put_register(out, holder, sum);
    give_back_uniform(out);
}

void ht_put_value(ht_snippet_builder *out, const ht_probe *probe, unsigned holder) {
    bool sums = probe->type.role == HT_RECORD_LANES || probe->type.role == HT_RECORD_OFFSET_SUM;
    if (field_of(probe))
        ht_await_own(out);
    if (probe->shift)
        ht_put_shift_right(out, holder, holder, probe->shift);
    if (sums && probe->address.base != HT_NO_REGISTER && probe->address.offset)
        ht_put_add(out, holder, holder, (uint32_t)probe->address.offset);
    if (probe->type.role == HT_RECORD_OFFSET_SUM) {
        ht_put_and(out, holder, holder, (1U << RANK_SHIFT) - 1);
    } else if (sums && probe->address.base != HT_NO_REGISTER) {
        ht_put_shift_right(out, holder, holder, RANK_SHIFT);
        ht_put(out, ht_sass_bit(holder, holder), HT_UNIT_OTHER, holder, HT_FROM(holder));
        ht_put_shift_add(out, holder, holder, HT_LANES_BITS, 1);
    }
    if (sums)
        sum_over_lanes(out, holder, probe->guard);
}

// Leaves `wanted` nonzero at a site's first execution. Sites past the last bit always want it.
static void want_once(ht_snippet_builder *out, unsigned wanted, unsigned map,
                      ht_predicate executing) {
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
static void want_early(ht_snippet_builder *out, unsigned wanted, ht_predicate executing) {
    ht_put_uniform_add(out, wanted, HT_NO_REGISTER, 0);
    ht_guard(ht_put_uniform_add(out, wanted, HT_UR + HT_WRITTEN, 0U - EARLY_BYTES), executing);
    ht_put(out, ht_sass_uniform_and(wanted - HT_UR, wanted - HT_UR, 1U << 31), HT_UNIT_UNIFORM,
           wanted, HT_FROM(wanted));
}

ht_snippet ht_snippet_first_time(const ht_resources *with, const ht_probe *probe, unsigned map,
                                 unsigned predicate) {
    ht_snippet_builder out = {.with = with};
    unsigned wanted = take_uniform(&out);
    if (with->unread_maps != HT_NO_REGISTER)
        want_once(&out, wanted, map, probe->guard);
    else
        want_early(&out, wanted, probe->guard);
    ht_put(&out, ht_sass_nonzero_and(predicate - HT_P, wanted - HT_UR, HT_TRUE), HT_UNIT_OTHER,
           predicate, HT_FROM(wanted));
    give_back_uniform(&out);
    return out.code;
}
