#include "render/html/changes.h"

#include "panels/changes.h"
#include "summary/origin.h"

static void put_changes(ht_json *json, const ht_compared_kernel *pair, ht_voice voice) {
    ht_changes changes = ht_changes_of(voice, pair);
    ht_json_object(json, voice.in_ns ? "ns" : "cycles");
    ht_json_string(json, "headline", changes.headline);
    ht_json_string(json, "brief", changes.brief);
    ht_json_string(json, "basis", changes.basis);
    ht_json_string(json, "note", changes.note);
    ht_put_shares(json, "before", changes.bars[0]);
    ht_put_shares(json, "after", changes.bars[1]);
    ht_json_array(json, "rows");
    for (const ht_cause_change *row = changes.rows; row < changes.rows + changes.row_count; row++) {
        ht_json_object(json, NULL);
        ht_json_uint(json, "paint", row->paint);
        ht_json_string(json, "before", row->before);
        ht_json_string(json, "after", row->after);
        ht_json_string(json, "change", row->change);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_end(json);
}

void ht_put_pair(ht_json *json, const ht_compared_kernel *pair, const char *before_key,
                 const char *after_key) {
    ht_arena arena = {0};
    ht_json_object(json, NULL);
    ht_json_string(json, "before", before_key);
    ht_json_string(json, "after", after_key);
    ht_json_string(json, "problem",
                   ht_voice_typeset((ht_voice){&arena, true},
                                    ht_origin_of_launch(pair->after.launch, &arena).problem));
    put_changes(json, pair, (ht_voice){&arena, false});
    put_changes(json, pair, (ht_voice){&arena, true});
    ht_json_end(json);
    ht_arena_free(&arena);
}

void ht_put_all_pairs(ht_json *json, ht_document *document, const ht_compared_side *sides,
                      size_t count) {
    ht_json_object(json, "comparisons");
    for (const ht_compared_side *after = sides; after < sides + count && count > 1; after++) {
        ht_draft head;
        ht_json *block = ht_draft_open(&head);
        ht_json_array(block, "pairs");
        for (const ht_compared_side *before = sides; before < sides + count; before++) {
            ht_compared_kernel pair = ht_compare_sides(*before, *after);
            if (before != after)
                ht_put_pair(block, &pair, ht_launch_key("", before->launch).text,
                            ht_launch_key("", after->launch).text);
        }
        ht_json_end(block);
        ht_json_uint(json, ht_launch_key("", after->launch).text,
                     ht_document_block(document, &head, NULL));
    }
    ht_json_end(json);
}
