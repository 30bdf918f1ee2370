#include "timeline/builder.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "timeline/views.h"

enum {
    LONGEST_LABEL = 1024
};

ht_builder ht_builder_start(int64_t end, double cycles_per_ns) {
    ht_timeline *timeline = ht_must(calloc(1, sizeof *timeline));
    timeline->title = timeline->caption = "";
    timeline->end = HT_MAX(end, 1);
    timeline->ticks_are_cycles = !isnan(cycles_per_ns);
    timeline->ns_per_tick = cycles_per_ns > 0 ? 1 / cycles_per_ns : 1;
    *HT_PUSH(&timeline->arena, timeline->labels, timeline->label_count) = "";
    return (ht_builder){.timeline = timeline};
}

ht_timeline *ht_builder_finish(ht_builder *builder) {
    ht_timeline *timeline = builder->timeline;
    for (uint32_t i = 0; i < timeline->row_count; i++) {
        ht_bars_index(&timeline->rows[i].bars, &timeline->arena);
        ht_bars_index(&timeline->rows[i].marks, &timeline->arena);
    }
    ht_arena_free(&builder->scratch);
    return timeline;
}

ht_timeline *ht_timeline_of_nothing(void) {
    ht_builder builder = ht_builder_start(1, NAN);
    return ht_builder_finish(&builder);
}

void ht_builder_abandon(ht_builder *builder) {
    ht_timeline_free(builder->timeline);
    ht_arena_free(&builder->scratch);
}

static uint32_t *slot_of(const ht_builder *builder, const char *text) {
    uint32_t hash = 2166136261U;
    for (const char *at = text; *at; at++)
        hash = (hash ^ (uint8_t)*at) * 16777619U;
    for (;; hash++) {
        uint32_t *slot = &builder->slots[hash & (builder->slot_count - 1)];
        if (!*slot || strcmp(builder->timeline->labels[*slot], text) == 0)
            return slot;
    }
}

static void make_room_for_label(ht_builder *builder) {
    const ht_timeline *timeline = builder->timeline;
    if (timeline->label_count * 2 < builder->slot_count)
        return;
    builder->slot_count = HT_MAX(builder->slot_count * 4, 256U);
    builder->slots = HT_NEW(&builder->scratch, uint32_t, builder->slot_count);
    for (uint32_t label = 1; label < timeline->label_count; label++)
        *slot_of(builder, timeline->labels[label]) = label;
}

static bool is_plain_ascii(const char *text) {
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

uint32_t ht_builder_label(ht_builder *builder, const char *format, ...) {
    char raw[LONGEST_LABEL];
    va_list args;
    va_start(args, format);
    vsnprintf(raw, sizeof raw, format, args);
    va_end(args);
    const char *text = is_plain_ascii(raw) ? raw : ht_text_printable(raw, &builder->scratch);
    if (!*text)
        return 0;

    make_room_for_label(builder);
    ht_timeline *timeline = builder->timeline;
    uint32_t *slot = slot_of(builder, text);
    if (!*slot) {
        *slot = timeline->label_count;
        const char *copy = ht_must(ht_arena_strdup(&timeline->arena, text));
        *HT_PUSH(&timeline->arena, timeline->labels, timeline->label_count) = copy;
    }
    return *slot;
}

const char *ht_builder_text(const ht_builder *builder, uint32_t label) {
    return builder->timeline->labels[label];
}

uint32_t ht_builder_row(ht_builder *builder, ht_row_kind kind, uint32_t parent, const char *label,
                        const char *note) {
    static const uint32_t heights[] = {
        [HT_ROW_HEADING] = 20, [HT_ROW_STREAM] = 24, [HT_ROW_RANGES] = 18,    [HT_ROW_SM] = 3,
        [HT_ROW_TENSOR] = 30,  [HT_ROW_CTAS] = 16,   [HT_ROW_WARPGROUP] = 26, [HT_ROW_WARP] = 16,
        [HT_ROW_STAGE] = 15,   [HT_ROW_BYTES] = 26,
    };
    ht_timeline *timeline = builder->timeline;
    ht_row row = {.kind = kind, .label = label, .note = note, .parent = parent, .sm = HT_NONE};
    row.height = heights[kind];
    if (parent != HT_NONE) {
        row.depth = timeline->rows[parent].depth + 1;
        row.sm = timeline->rows[parent].sm;
        row.flags = timeline->rows[parent].flags & HT_ROW_PEER;
    }
    *HT_PUSH(&timeline->arena, timeline->rows, timeline->row_count) = row;
    return timeline->row_count - 1;
}

ht_bar ht_bar_plain(int64_t begin, int64_t end, ht_paint paint) {
    return (ht_bar){.begin = begin,
                    .end = end,
                    .item = HT_NONE,
                    .barrier = HT_NONE,
                    .site = HT_BAR_NO_SITE,
                    .paint = (uint8_t)paint};
}

void ht_builder_bar(ht_builder *builder, uint32_t row, ht_bar bar) {
    ht_bars *bars = &builder->timeline->rows[row].bars;
    if (bars->count)
        bar.begin = HT_MAX(bar.begin, bars->items[bars->count - 1].end);
    if (bar.end > bar.begin)
        *HT_PUSH(&builder->timeline->arena, bars->items, bars->count) = bar;
}

void ht_builder_mark(ht_builder *builder, uint32_t row, ht_bar mark) {
    ht_bars *marks = &builder->timeline->rows[row].marks;
    if (marks->count)
        mark.begin = HT_MAX(mark.begin, marks->items[marks->count - 1].end);
    mark.end = mark.begin;
    *HT_PUSH(&builder->timeline->arena, marks->items, marks->count) = mark;
}
