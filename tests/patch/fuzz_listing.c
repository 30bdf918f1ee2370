// libFuzzer: nvdisasm's listing, and everything from a program to its woven code.
#include "patch/emit/weave.h"
#include "patch/plan/loop_order.h"
#include "patch/plan/plan.h"
#include "patch/plan/sequence.h"
#include "patch/sass/listing.h"
#include "patch/sketch.h"

static void weave(const char *text, ht_detail detail, bool jitters, ht_arena *arena) {
    ht_program program;
    if (!sketch_program(text, arena, &program))
        return;
    ht_places places =
        ht_places_find(&program, &(ht_cubin){.bytes = (const uint8_t *)""}, detail, arena);
    ht_probes probes =
        ht_plan_probes(&program, &places, detail, jitters, HT_UR + HT_URZ - 1, arena);
    ht_loops loops = ht_loops_find(&program, &places, arena);
    ht_loop_order_mark(&program, &places, &loops, &probes, arena);
    ht_probe_table table;
    ht_woven woven;
    if (!ht_sequence_probes(&program, &places, detail, &probes, &table, arena).kind)
        ht_weave(&program, &loops, &probes,
                 (ht_resources){.detail = detail, .registers = 64, .id_bits = table.id_bits}, arena,
                 &woven);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const uint8_t CODE[3 * sizeof(ht_sass)];
    ht_arena arena = {0};
    ht_program program;
    const char *text = ht_must(ht_arena_strndup(&arena, (const char *)bytes, size));
    ht_listing_parse(text, size, size % 2 ? ".text.k" : NULL, CODE, sizeof CODE, &arena, &program,
                     NULL);
    weave(text, HT_DETAIL_PIPELINE, false, &arena);
    weave(text, HT_DETAIL_FULL, size % 3 == 0, &arena);
    ht_arena_free(&arena);
    return 0;
}
