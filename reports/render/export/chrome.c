// Chrome's Trace Event Format. A group is a process and a track is a thread.
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "render/export/sink.h"

static void begin(ht_export_sink *sink) {
    ht_json *json = sink->state = ht_must(calloc(1, sizeof *json));
    *json = (ht_json){.out = sink->out, .line_depth = 2};
    ht_json_object(json, NULL);
    ht_json_string(json, "displayTimeUnit", "ns");
    ht_json_array(json, "traceEvents");
}

static void end(ht_export_sink *sink) {
    ht_json_end(sink->state);
    ht_json_end(sink->state);
    free(sink->state);
}

static void put_microseconds(ht_json *json, const char *key, int64_t ns) {
    char text[32];
    snprintf(text, sizeof text, "%" PRId64 ".%03d", ns / 1000, (int)(ns % 1000));
    ht_json_raw(json, key, text);
}

static ht_json *open_event(ht_export_sink *sink, const char *phase, const char *name,
                           uint32_t group, uint32_t track) {
    ht_json *json = sink->state;
    ht_json_object(json, NULL);
    ht_json_string(json, "ph", phase);
    ht_json_string(json, "name", name);
    ht_json_uint(json, "pid", group);
    ht_json_uint(json, "tid", track);
    return json;
}

static void write_names(ht_export_sink *sink, const char *name_event, const char *order_event,
                        const char *name, uint32_t group, uint32_t id) {
    ht_json *json = open_event(sink, "M", name_event, group, id);
    ht_json_object(json, "args");
    ht_json_string(json, "name", name);
    ht_json_end(json);
    ht_json_end(json);
    open_event(sink, "M", order_event, group, id);
    ht_json_object(json, "args");
    ht_json_uint(json, "sort_index", id);
    ht_json_end(json);
    ht_json_end(json);
}

static void write_group(ht_export_sink *sink, const ht_export_group *group) {
    write_names(sink, "process_name", "process_sort_index", group->name, group->id, group->id);
}

static void write_track(ht_export_sink *sink, const ht_export_track *track) {
    if (!track->is_counter)
        write_names(sink, "thread_name", "thread_sort_index", track->name, track->group->id,
                    track->id);
}

static void write_flow(ht_export_sink *sink, const ht_export_track *track,
                       const ht_export_flow *flow) {
    ht_json *json = open_event(sink, flow->ends ? "f" : "s", "step", track->group->id, track->id);
    ht_json_string(json, "cat", "flow");
    ht_json_uint(json, "id", flow->id);
    put_microseconds(json, "ts", flow->time);
    if (flow->ends)
        ht_json_string(json, "bp", "e");
    ht_json_end(json);
}

static void write_slice(ht_export_sink *sink, const ht_export_track *track,
                        const ht_export_slice *slice) {
    ht_json *json =
        open_event(sink, slice->is_instant ? "i" : "X", slice->name, track->group->id, track->id);
    ht_json_string(json, "cat", slice->state);
    put_microseconds(json, "ts", slice->begin);
    if (slice->is_instant)
        ht_json_string(json, "s", "t");
    else
        put_microseconds(json, "dur", slice->end - slice->begin);
    ht_export_argument arguments[HT_EXPORT_ARGUMENTS];
    size_t count = ht_export_arguments(slice, arguments);
    ht_json_object(json, "args");
    for (size_t i = 0; i < count; i++) {
        if (arguments[i].text)
            ht_json_string(json, arguments[i].name, arguments[i].text);
        else
            ht_json_uint(json, arguments[i].name, arguments[i].number);
    }
    ht_json_end(json);
    ht_json_end(json);
    for (size_t i = 0; i < slice->flow_count; i++)
        write_flow(sink, track, &slice->flows[i]);
}

static void write_sample(ht_export_sink *sink, const ht_export_track *track, int64_t time,
                         double value) {
    ht_json *json = open_event(sink, "C", track->name, track->group->id, track->group->id);
    put_microseconds(json, "ts", time);
    ht_json_object(json, "args");
    ht_json_number(json, "value", value);
    ht_json_end(json);
    ht_json_end(json);
}

const ht_export_format ht_export_chrome = {"chrome",    begin,        write_group, write_track,
                                           write_slice, write_sample, end};
