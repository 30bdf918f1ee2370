// Hangs and barrier mistakes, as the page's JSON.
#include "render/html/faults.h"

#include "render/html/document.h"

static void put_site(ht_json *json, const char *key, const ht_fault *fault, const ht_site *site) {
    ht_put_index(json, key, site ? (uint32_t)(site - fault->launch->kernel->sites) : HT_NONE);
}

static void put_fault(ht_json *json, const ht_fault *fault, const char *side) {
    ht_arena arena = {0};
    ht_json_object(json, NULL);
    ht_json_string(json, "label", ht_fault_kind_label(fault->kind));
    ht_json_string(json, "launch", ht_launch_key(side, fault->launch).text);
    ht_put_text(json, "kernel", fault->kernel);
    ht_put_text(
        json, "headline",
        ht_must(ht_arena_printf(&arena, "%s in %s: %s.", fault->hung ? "Hung" : "A barrier mistake",
                                fault->occasion, ht_fault_kind_label(fault->kind))));
    ht_arena_free(&arena);
    ht_json_uint(json, "sm", fault->sm);
    put_site(json, "site", fault, fault->site);
    put_site(json, "cause_site", fault, fault->cause_site);
    ht_put_text(json, "explanation", fault->explanation);
    ht_put_text(json, "advice", fault->advice);
    ht_put_text(json, "extent", fault->extent);
    ht_json_array(json, "stuck");
    for (uint32_t i = 0; i < fault->stuck_count; i++) {
        ht_json_object(json, NULL);
        ht_put_text(json, "text", fault->stuck[i].text);
        ht_json_bool(json, "is_root", fault->stuck[i].is_root);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_end(json);
}

void ht_put_faults(ht_json *json, const ht_faults *faults, const char *side) {
    for (size_t i = 0; i < faults->count; i++)
        put_fault(json, &faults->items[i], side);
}

const ht_fault *ht_fault_of_launch(const ht_faults *faults, const ht_traced_launch *launch) {
    for (size_t i = 0; i < faults->count; i++)
        if (faults->items[i].launch == launch)
            return &faults->items[i];
    return NULL;
}
