#include "inject/collect/graph_spans.h"

#include "base/map.h"
#include "inject/host/output.h"

typedef struct span {
    ht_activity activity;
    bool grew;
} span;

static ht_buffer spans;
static ht_map by_correlation;

static void append(const span *added) {
    ht_map_value index = {.number = spans.size / sizeof *added};
    ht_buffer_append(&spans, added, sizeof *added);
    if (!spans.failed)
        ht_map_put(&by_correlation, added->activity.correlation, index);
}

void ht_graph_spans_add(const ht_activity *node) {
    const ht_map_value *index = ht_map_get(&by_correlation, node->correlation);
    if (!index) {
        append(&(span){{HT_ACTIVITY_GRAPH, .name = "graph", .start_ns = node->start_ns,
                        .end_ns = node->end_ns, .correlation = node->correlation,
                        .device = node->device, .stream = node->stream},
                       .grew = true});
        return;
    }
    span *known = (span *)spans.data + index->number;
    if (node->start_ns < known->activity.start_ns) {
        known->activity.start_ns = node->start_ns;
        known->activity.stream = node->stream;
    }
    known->activity.end_ns = HT_MAX(known->activity.end_ns, node->end_ns);
    known->grew = true;
}

void ht_graph_spans_post(bool all) {
    ht_buffer before = spans;
    spans = (ht_buffer){0};
    ht_map_clear(&by_correlation);
    for (size_t i = 0; i < before.size / sizeof(span); i++) {
        const span *old = (const span *)before.data + i;
        if (old->grew && !all)
            append(&(span){.activity = old->activity});
        else
            ht_post_activity(&old->activity);
    }
    ht_buffer_free(&before);
}
