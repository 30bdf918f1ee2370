// Chooses which of a launch's SMs go into the page in full, and writes its timelines.
#include "render/html/launch.h"

#include "panels/launch.h"
#include "render/html/faults.h"
#include "render/html/pack.h"
#include "timeline/views.h"

enum {
    MOST_SM_BARS = 240000,
    // An SM that must go in when its launch or the page is out of room is thinned harder.
    NEARLY_FULL = 7 << 20,
    FEWEST_SM_BARS = 8000,
    MOST_SM_EVENTS = 1500000, // over all of a launch's SMs: reading them takes time, thinned or not
    MOST_MAP_BARS = 200000,
    MOST_PEERS = 1,
    // The exact map reads every event again, so it is for launches with room and not too many.
    EXACT_MAP_ROOM = 1 << 20,
    EXACT_MAP_EVENTS = 3000000,
};

typedef struct chosen_sm {
    uint32_t block;
    const char *why;
    bool hung;
    double hang[2]; // its last moments
} chosen_sm;

typedef struct launch_packer {
    ht_document *document;
    const ht_analysis *analysis;
    const ht_faults *faults;
    size_t room_end;  // a value of the document's cost
    size_t last_cost; // what the latest SM took
    uint64_t events;  // of the SMs so far
    chosen_sm *sms;   // as in the analysis
    ht_error *error;
    ht_arena arena;
} launch_packer;

static bool has_room(const launch_packer *packer) {
    return packer->document->cost + packer->last_cost <= packer->room_end &&
           packer->events < MOST_SM_EVENTS;
}

static bool add_sm(launch_packer *packer, uint32_t id, int64_t focus, const char *why) {
    const ht_sm_summary *sm = ht_analysis_sm(packer->analysis, id);
    chosen_sm *chosen = sm ? &packer->sms[sm - packer->analysis->sms] : NULL;
    if (!chosen || chosen->block != HT_NONE)
        return true;
    bool is_first = packer->last_cost == 0;
    bool in_full = packer->document->cost < NEARLY_FULL && (is_first || has_room(packer));
    ht_sm_layout layout = {.warps = in_full, .links = true, .peers = MOST_PEERS, .bytes = true};
    ht_timeline *timeline = ht_timeline_of_sm(packer->analysis, id, layout, packer->error);
    if (!timeline)
        return false;
    size_t before = packer->document->cost;
    size_t most_bars = in_full ? MOST_SM_BARS : FEWEST_SM_BARS;
    chosen->hung = ht_frame_hang(timeline, &chosen->hang[0], &chosen->hang[1]);
    chosen->why = why;
    chosen->block = ht_pack_timeline(packer->document, timeline, most_bars,
                                     chosen->hung ? (int64_t)chosen->hang[1] : focus);
    packer->events += sm->events;
    packer->last_cost = packer->document->cost - before;
    return true;
}

static int64_t middle_of(ht_instance instance) {
    return instance.begin + (instance.end - instance.begin) / 2;
}

static const char *why_worst(launch_packer *packer, const ht_finding *finding) {
    return ht_must(ht_arena_printf(&packer->arena, "worst %s", ht_use_label(finding->cause)));
}

// These go in whatever the room, so that every finding that is listed can be followed.
static bool add_worst_sms(launch_packer *packer) {
    const ht_finding *findings = packer->analysis->findings;
    for (const ht_finding *finding = findings;
         finding < findings + ht_listed_findings(packer->analysis); finding++)
        if (!add_sm(packer, finding->worst.sm, middle_of(finding->worst),
                    why_worst(packer, finding)))
            return false;
    return true;
}

static bool add_faulty_sms(launch_packer *packer) {
    for (size_t i = 0; i < packer->faults->count; i++) {
        const ht_fault *fault = &packer->faults->items[i];
        if (fault->launch == packer->analysis->launch &&
            !add_sm(packer, fault->sm, 0, ht_fault_kind_label(fault->kind)))
            return false;
    }
    return true;
}

static bool add_extreme_sms(launch_packer *packer, int64_t focus) {
    const ht_sm_summary *first = NULL, *last = NULL;
    for (uint32_t i = 0; i < packer->analysis->sm_count; i++) {
        const ht_sm_summary *sm = &packer->analysis->sms[i];
        if (sm->events && (!first || sm->end < first->end))
            first = sm;
        if (sm->events && (!last || sm->end > last->end))
            last = sm;
    }
    return (!last || !has_room(packer) || add_sm(packer, last->sm, focus, "last to finish")) &&
           (!first || !has_room(packer) || add_sm(packer, first->sm, focus, "first to finish"));
}

// Spread over the device, ever more finely.
static bool add_other_sms(launch_packer *packer, int64_t focus) {
    const ht_analysis *analysis = packer->analysis;
    for (uint32_t stride = 64; stride; stride /= 2)
        for (uint32_t i = 0; i < analysis->sm_count && has_room(packer); i += stride)
            if (analysis->sms[i].events && !add_sm(packer, analysis->sms[i].sm, focus, NULL))
                return false;
    return true;
}

static bool add_sms(launch_packer *packer, ht_instance telling) {
    const ht_finding *verdict = packer->analysis->verdict_finding;
    uint32_t typical = ht_typical_sm(packer->analysis);
    const char *why = telling.sm == typical ? "typical" : "still running";
    if (verdict && verdict->worst.sm == telling.sm)
        why = why_worst(packer, verdict);
    int64_t focus = middle_of(telling);
    return add_faulty_sms(packer) && add_sm(packer, telling.sm, focus, why) &&
           add_worst_sms(packer) &&
           (!has_room(packer) || add_sm(packer, typical, focus, "typical")) &&
           add_extreme_sms(packer, focus) && add_other_sms(packer, focus);
}

static void put_sms(ht_json *json, launch_packer *packer) {
    ht_json_array(json, "sms");
    for (uint32_t i = 0; i < packer->analysis->sm_count; i++) {
        const ht_sm_summary *sm = &packer->analysis->sms[i];
        ht_json_object(json, NULL);
        ht_json_uint(json, "sm", sm->sm);
        ht_json_uint(json, "ctas", sm->cta_count);
        ht_json_uint(json, "tiles", sm->tiles);
        if (packer->analysis->verdict)
            ht_put_shares(json, "shares", ht_shares_of_sm((ht_voice){&packer->arena, false}, sm));
        else
            ht_json_null(json, "shares");
        ht_put_index(json, "block", packer->sms[i].block);
        ht_json_string(json, "why", packer->sms[i].why);
        ht_json_array(json, "hang");
        for (int end = 0; end < 2 && packer->sms[i].hung; end++)
            ht_json_rounded(json, NULL, packer->sms[i].hang[end], 0);
        ht_json_end(json);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static bool put_timelines(ht_json *json, launch_packer *packer, size_t room) {
    const ht_analysis *analysis = packer->analysis;
    ht_instance telling = ht_telling_instance(analysis);
    bool exact = room >= EXACT_MAP_ROOM && analysis->launch->event_count <= EXACT_MAP_EVENTS;
    ht_timeline *map = exact ? ht_timeline_of_exact_map(analysis, NULL, packer->error)
                             : ht_timeline_of_map(analysis);
    if (!map)
        return false;
    ht_json_uint(json, "map",
                 ht_pack_timeline(packer->document, map, MOST_MAP_BARS, middle_of(telling)));
    ht_timeline *step = ht_timeline_of_step(analysis, packer->error);
    if (!step)
        return false;
    ht_json_uint(json, "step", ht_pack_timeline(packer->document, step, SIZE_MAX, 0));
    if (!add_sms(packer, telling))
        return false;
    const ht_fault *fault = ht_fault_of_launch(packer->faults, analysis->launch);
    ht_put_index(json, "first_sm", fault ? fault->sm : telling.sm);
    put_sms(json, packer);
    return true;
}

uint32_t ht_pack_launch(ht_document *document, const ht_analysis *analysis, const ht_faults *faults,
                        size_t room, ht_error *error) {
    launch_packer packer = {.document = document,
                            .analysis = analysis,
                            .faults = faults,
                            .room_end = document->cost + room,
                            .error = error};
    packer.sms = HT_NEW(&packer.arena, chosen_sm, analysis->sm_count + 1);
    for (uint32_t i = 0; i < analysis->sm_count; i++)
        packer.sms[i].block = HT_NONE;

    ht_draft head;
    ht_json *json = ht_draft_open(&head);
    ht_put_figures(json, analysis);
    bool packed = put_timelines(json, &packer, room);
    ht_arena_free(&packer.arena);
    if (packed)
        return ht_document_block(document, &head, NULL);
    ht_draft_discard(&head);
    return HT_NONE;
}
