#include "format/warnings.h"

const char *ht_warning_kind_name(ht_warning_kind kind) {
    static const char *const names[] = {
        [HT_WARNING_MISSING_FENCE] = "missing_fence",
        [HT_WARNING_PEER_EXIT] = "peer_exit",
        [HT_WARNING_SPILLS_IN_LOOP] = "spills_in_loop",
        [HT_WARNING_SERIALIZED_WGMMA] = "serialized_wgmma",
        [HT_WARNING_NARROW_WGMMA] = "narrow_wgmma",
    };
    return (size_t)kind < HT_COUNT(names) ? names[kind] : "unknown";
}

const ht_warning *ht_warning_find(const ht_kernel *kernel, ht_warning_kind kind) {
    for (uint32_t i = 0; i < kernel->warning_count; i++)
        if (kernel->warnings[i].kind == kind)
            return &kernel->warnings[i];
    return NULL;
}

const char *ht_place_source(const ht_kernel *kernel, ht_code_place place, ht_arena *arena) {
    return ht_frame_source(kernel, ht_user_frame(kernel, place.frames, place.frame_count), arena);
}

void ht_warning_put_fields(ht_json *json, const ht_kernel *kernel, const ht_warning *warning,
                           ht_arena *arena) {
    ht_json_string(json, "kind", ht_warning_kind_name(warning->kind));
    ht_json_string(json, "source", ht_place_source(kernel, warning->at, arena));
    ht_json_uint(json, "offset", warning->at.offset);
    ht_json_string(json, "cause_source", ht_place_source(kernel, warning->cause, arena));
    ht_json_string(json, "text", warning->text);
    ht_json_string(json, "advice", warning->advice);
}
