// The body is zigzag varints: each row's bars, marks, bins and levels, and then the links. A
// field's values stand together, because a main loop repeats them and deflate then finds long
// matches. page/data.js reads it.
#include "render/html/pack.h"

#include <math.h>

#include "render/html/thin.h"

static void put(ht_buffer *body, int64_t value) {
    ht_buffer_varint(body, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

// Zero is none. Otherwise the step from the last item, plus one unless it is negative.
static void pack_items(ht_buffer *body, const ht_bars *bars) {
    int64_t last = 0;
    for (size_t i = 0; i < bars->count; i++) {
        if (bars->items[i].item == HT_NONE) {
            put(body, 0);
            continue;
        }
        int64_t step = bars->items[i].item - last;
        put(body, step + (step >= 0));
        last += step;
    }
}

static void pack_bars(ht_buffer *body, const ht_timeline *timeline, const ht_row *row,
                      const ht_bars *bars) {
    const ht_bar *items = bars->items;
    put(body, (int64_t)bars->count);
    for (size_t i = 0; i < bars->count; i++)
        put(body, items[i].begin - (i ? items[i - 1].end : 0));
    for (size_t i = 0; i < bars->count; i++)
        put(body, items[i].end - items[i].begin);
    for (size_t i = 0; i < bars->count; i++)
        put(body, items[i].label);
    pack_items(body, bars);
    for (size_t i = 0; i < bars->count; i++)
        put(body, (int32_t)items[i].barrier);
    for (size_t i = 0; i < bars->count; i++)
        put(body, items[i].site == HT_BAR_NO_SITE ? -1 : items[i].site);
    for (size_t i = 0; i < bars->count; i++)
        put(body, items[i].paint);
    for (size_t i = 0; i < bars->count; i++)
        put(body, items[i].flags);
    for (size_t i = 0; i < bars->count; i++)
        put(body, ht_bar_timing(timeline, row, &items[i]));
}

static void pack_bins(ht_buffer *body, const ht_bars *bars) {
    put(body, bars->bin_count);
    if (!bars->bin_count)
        return;
    put(body, bars->bins_end);
    for (size_t i = 0; i < (size_t)bars->bin_count * bars->paint_count; i++)
        put(body, lroundf(bars->bins[i] * 255));
}

static void pack_levels(ht_buffer *body, const ht_levels *levels) {
    const ht_row_level *items = levels->items;
    put(body, (int64_t)levels->count);
    if (!levels->count)
        return;
    put(body, levels->peak);
    for (size_t i = 0; i < levels->count; i++)
        put(body, items[i].time - (i ? items[i - 1].time : 0));
    for (size_t i = 0; i < levels->count; i++)
        put(body, items[i].measured);
    for (size_t i = 0; i < levels->count; i++)
        put(body, items[i].bounded);
}

static void pack_links(ht_buffer *body, const ht_timeline *timeline) {
    const ht_link *links = timeline->links;
    put(body, (int64_t)timeline->link_count);
    for (size_t i = 0; i < timeline->link_count; i++) {
        put(body, (int64_t)links[i].chain - (i ? links[i - 1].chain : 0));
        put(body, links[i].from.row);
        put(body, links[i].to.row);
    }
    for (size_t i = 0; i < timeline->link_count; i++) {
        put(body, links[i].from.time - (i ? links[i - 1].to.time : 0));
        put(body, links[i].to.time - links[i].from.time);
    }
}

static void put_row(ht_json *json, const ht_row *row) {
    ht_json_object(json, NULL);
    ht_json_string(json, "kind", ht_row_kind_name(row->kind));
    ht_put_text(json, "label", row->label);
    ht_put_text(json, "note", row->note);
    ht_json_string(json, "gap", ht_row_gap_label(row->kind));
    ht_put_index(json, "parent", row->parent);
    ht_json_uint(json, "depth", row->depth);
    ht_put_index(json, "sm", row->sm);
    ht_json_uint(json, "height", row->height);
    ht_json_bool(json, "inferred", row->flags & HT_ROW_INFERRED);
    ht_json_bool(json, "folded", row->flags & HT_ROW_FOLDED);
    ht_json_bool(json, "starts_group", row->flags & HT_ROW_STARTS_GROUP);
    ht_json_bool(json, "starts_pair", row->flags & HT_ROW_STARTS_PAIR);
    ht_json_bool(json, "peer", row->flags & HT_ROW_PEER);
    ht_json_uint(json, "beat", row->bars.beat);
    ht_json_int(json, "round", row->bars.round);
    ht_json_array(json, "paints");
    for (uint32_t i = 0; i < row->bars.paint_count; i++)
        ht_json_uint(json, NULL, row->bars.paints[i]);
    ht_json_end(json);
    ht_json_end(json);
}

static void put_whisker(ht_json *json, const ht_whisker *whisker) {
    ht_json_object(json, NULL);
    ht_json_uint(json, "row", whisker->row);
    ht_json_uint(json, "bar", whisker->bar);
    ht_json_bool(json, "drawn", whisker->drawn);
    ht_json_rounded(json, "p10", whisker->p10, 1);
    ht_json_rounded(json, "p50", whisker->p50, 1);
    ht_json_rounded(json, "p90", whisker->p90, 1);
    ht_json_end(json);
}

uint32_t ht_pack_timeline(ht_document *document, ht_timeline *timeline, size_t most_bars,
                          int64_t focus) {
    ht_draft head;
    ht_buffer body = {0};
    ht_json *json = ht_draft_open(&head);
    ht_json_bool(json, "thinned", ht_thin_timeline(timeline, most_bars, focus));
    ht_put_text(json, "title", timeline->title);
    ht_put_text(json, "caption", timeline->caption);
    ht_json_int(json, "begin", timeline->begin);
    ht_json_int(json, "end", timeline->end);
    ht_json_array(json, "opening");
    ht_json_int(json, NULL, timeline->opening_begin);
    ht_json_int(json, NULL, timeline->opening_end);
    ht_json_end(json);
    ht_json_number(json, "ns_per_tick", timeline->ns_per_tick);
    ht_json_bool(json, "ticks_are_cycles", timeline->ticks_are_cycles);
    ht_json_array(json, "labels");
    for (uint32_t i = 0; i < timeline->label_count; i++)
        ht_json_string(json, NULL, timeline->labels[i]);
    ht_json_end(json);
    ht_json_array(json, "briefs");
    for (uint32_t i = 0; timeline->briefs && i < timeline->label_count; i++)
        ht_json_string(json, NULL, timeline->briefs[i]);
    ht_json_end(json);
    ht_json_array(json, "whiskers");
    for (uint32_t i = 0; i < timeline->whisker_count; i++)
        put_whisker(json, &timeline->whiskers[i]);
    ht_json_end(json);
    ht_json_array(json, "rows");
    for (uint32_t i = 0; i < timeline->row_count; i++) {
        const ht_row *row = &timeline->rows[i];
        put_row(json, row);
        pack_bars(&body, timeline, row, &row->bars);
        pack_bars(&body, timeline, row, &row->marks);
        pack_bins(&body, &row->bars);
        pack_levels(&body, &row->levels);
    }
    ht_json_end(json);
    pack_links(&body, timeline);
    ht_timeline_free(timeline);

    uint32_t block = ht_document_block(document, &head, &body);
    ht_buffer_free(&body);
    return block;
}
