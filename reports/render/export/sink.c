#include "render/export/sink.h"

void ht_sink_group(ht_export_sink *sink, ht_export_group *group) {
    group->id = ++sink->last_id;
    if (sink->format->group)
        sink->format->group(sink, group);
}

void ht_sink_track(ht_export_sink *sink, ht_export_track *track) {
    track->id = ++sink->last_id;
    if (sink->format->track)
        sink->format->track(sink, track);
}

size_t ht_export_arguments(const ht_export_slice *slice, ht_export_argument *arguments) {
    const struct {
        bool present;
        ht_export_argument argument;
    } all[HT_EXPORT_ARGUMENTS] = {
        {true, {"certainty", slice->certainty, 0}},
        {slice->source != NULL, {"source", slice->source, 0}},
        {slice->note != NULL, {"note", slice->note, 0}},
        {slice->has_cycles && !slice->is_instant,
         {"cycles", NULL, (uint64_t)(slice->end_cycle - slice->begin_cycle)}},
        {slice->launch != HT_NONE, {"launch", NULL, slice->launch}},
        {slice->step != HT_NONE, {"step", NULL, slice->step}},
        {slice->barrier != HT_NONE, {"barrier", NULL, slice->barrier}},
    };
    size_t count = 0;
    for (size_t i = 0; i < HT_EXPORT_ARGUMENTS; i++)
        if (all[i].present)
            arguments[count++] = all[i].argument;
    return count;
}
