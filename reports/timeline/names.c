#include "timeline/names.h"

#include <ctype.h>
#include <stdio.h>

#include "timeline/views.h"

static const char *warps_note(ht_builder *builder, uint64_t warps) {
    if (!warps)
        return "";
    int first = __builtin_ctzll(warps), last = 63 - __builtin_clzll(warps);
    int count = __builtin_popcountll(warps);
    if (count == 1)
        return HT_BUILDER_TEXT(builder, "warp %d", first);
    if (count == last - first + 1)
        return HT_BUILDER_TEXT(builder, "warps %d–%d", first, last);
    return HT_BUILDER_TEXT(builder, "%d warps", count);
}

uint32_t ht_add_role_row(ht_builder *builder, const ht_role *role, uint32_t parent) {
    const char *label = role->label;
    if (*label)
        label = HT_BUILDER_TEXT(builder, "%c%s", toupper((unsigned char)*label), label + 1);
    uint32_t row = ht_builder_row(builder, HT_ROW_WARPGROUP, parent, *label ? label : "",
                                  warps_note(builder, role->warps));
    if (role->kind == HT_ROLE_OTHER && !role->phase_count)
        builder->timeline->rows[row].height = 14; // mostly warps that exit at once
    return row;
}

uint32_t ht_add_tensor_row(ht_builder *builder, uint32_t parent) {
    uint32_t row = ht_builder_row(builder, HT_ROW_TENSOR, parent, "Tensor cores", "inferred");
    builder->timeline->rows[row].flags |= HT_ROW_INFERRED;
    return row;
}

ht_figure ht_ring_label(const ht_analysis *analysis, uint32_t ring) {
    bool is_buffer = analysis->rings[ring].loaded_once;
    uint32_t alike = 0, before = 0;
    for (uint32_t i = 0; i < analysis->ring_count; i++) {
        alike += analysis->rings[i].loaded_once == is_buffer;
        before += analysis->rings[i].loaded_once == is_buffer && i < ring;
    }
    ht_figure label;
    int length = snprintf(label.text, sizeof label.text, "%s", is_buffer ? "Buffer" : "Ring");
    if (alike > 1)
        snprintf(label.text + length, sizeof label.text - (size_t)length, " %u", before);
    return label;
}

uint32_t ht_add_ring_heading(ht_builder *builder, const ht_analysis *analysis, uint32_t ring,
                             uint32_t parent) {
    uint32_t stages = analysis->rings[ring].stages;
    const char *label = HT_BUILDER_TEXT(builder, "%s", ht_ring_label(analysis, ring).text);
    const char *note = analysis->rings[ring].loaded_once
                           ? "loaded once"
                           : HT_BUILDER_TEXT(builder, "%u stage%s", stages, ht_plural(stages));
    return ht_builder_row(builder, HT_ROW_HEADING, parent, label, note);
}

const char *ht_paint_short_label(ht_paint paint) {
    switch (paint) {
    case HT_PAINT_BUSY: return "busy";
    case HT_PAINT_WGMMA_ISSUE: return "MMA";
    case HT_PAINT_WGMMA_WAIT: return "wait MMA";
    case HT_PAINT_COMPUTE: return "compute";
    case HT_PAINT_FULL_WAIT: return "wait full";
    case HT_PAINT_EMPTY_WAIT: return "wait empty";
    case HT_PAINT_BARRIER: return "barrier";
    case HT_PAINT_STORE_WAIT: return "wait store";
    case HT_PAINT_SPIN_WAIT: return "spin";
    case HT_PAINT_GRID_WAIT: return "wait launch";
    default: return ht_paint_styles[paint].label;
    }
}
