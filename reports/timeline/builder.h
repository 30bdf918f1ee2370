// Puts a timeline together. Private to the views.
#ifndef HT_TIMELINE_BUILDER_H
#define HT_TIMELINE_BUILDER_H

#include "timeline/timeline.h"

typedef struct ht_builder {
    ht_timeline *timeline;
    uint32_t *slots; // a hash table of label indices; 0 is free
    uint32_t slot_count;
    ht_arena scratch;
} ht_builder;

// With no clock rate (NAN), ticks are ns.
ht_builder ht_builder_start(int64_t end, double cycles_per_ns);
ht_timeline *ht_builder_finish(ht_builder *builder);
void ht_builder_abandon(ht_builder *builder);

// Both make users' text printable. Equal text gets the same label.
uint32_t ht_builder_label(ht_builder *builder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define HT_BUILDER_TEXT(builder, ...)                                                              \
    ht_builder_text(builder, ht_builder_label(builder, __VA_ARGS__))
const char *ht_builder_text(const ht_builder *builder, uint32_t label);

// Appends a row. `label` and `note` must live as long as the timeline.
uint32_t ht_builder_row(ht_builder *builder, ht_row_kind kind, uint32_t parent, const char *label,
                        const char *note);

// A bar with no label, item, barrier or site.
ht_bar ht_bar_plain(int64_t begin, int64_t end, ht_paint paint);
// Appends the part of the bar that comes after the row's last one, if there is any.
void ht_builder_bar(ht_builder *builder, uint32_t row, ht_bar bar);
void ht_builder_mark(ht_builder *builder, uint32_t row, ht_bar mark);

#endif
