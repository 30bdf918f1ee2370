// Prints a trace's processes, launches and timeline as JSON, for the tests of real programs.
//
//     program-facts TRACE
#include "base/json.h"
#include "format/read/reader.h"

enum {
    MOST_LISTED = 20000,
};

static void print_origin(ht_json *json, const ht_launch_origin *origin) {
    ht_json_string(json, "nvtx", origin->nvtx);
    ht_json_string(json, "configuration", origin->configuration);
    ht_json_array(json, "python");
    for (uint32_t i = 0; i < origin->python_count; i++) {
        ht_json_object(json, NULL);
        ht_json_string(json, "file", origin->python[i].file);
        ht_json_string(json, "function", origin->python[i].function);
        ht_json_uint(json, "line", origin->python[i].line);
        ht_json_bool(json, "users", origin->python[i].is_users);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static void print_metrics(ht_json *json, const ht_metric *metrics, size_t count) {
    ht_json_object(json, "metrics");
    for (size_t i = 0; i < count; i++)
        ht_json_number(json, metrics[i].name, metrics[i].value);
    ht_json_end(json);
}

static void print_shape(ht_json *json, const ht_shape *shape) {
    ht_json_object(json, NULL);
    ht_json_uint(json, "id", shape->id);
    ht_json_string(json, "kernel", shape->name);
    ht_json_string(json, "library", shape->library);
    ht_json_uint(json, "flags", shape->flags);
    ht_json_uint(json, "ctas_per_sm", shape->ctas_per_sm);
    ht_json_uint(json, "launches", shape->launches);
    ht_json_uint(json, "traced", shape->traced);
    ht_json_uint(json, "dropped", shape->dropped);
    ht_json_string(json, "not_traced", shape->not_traced);
    ht_json_string(json, "not_counted", shape->not_counted);
    ht_json_array(json, "maps");
    for (const ht_tensor *map = shape->tensors; map < shape->tensors + shape->tensor_count; map++)
        if (map->is_map)
            ht_json_uint(json, NULL, map->bytes);
    ht_json_end(json);
    print_origin(json, &shape->origin);
    print_metrics(json, shape->metrics, shape->metric_count);
    ht_json_end(json);
}

static void print_periods(ht_json *json, const char *name, const ht_period *periods, size_t count) {
    ht_json_array(json, name);
    for (size_t i = 0; i < count; i++)
        ht_json_uint(json, NULL, periods[i].end_ns - periods[i].start_ns);
    ht_json_end(json);
}

static void print_launch(ht_json *json, const ht_traced_launch *launch) {
    ht_json_object(json, NULL);
    ht_json_string(json, "kernel", launch->kernel->name);
    ht_json_uint(json, "pid", launch->part->process.pid);
    ht_json_uint(json, "ordinal", launch->launch.ordinal);
    ht_json_uint(json, "flags", launch->launch.flags);
    ht_json_uint(json, "cluster", launch->launch.cluster[0]);
    ht_json_uint(json, "sms", launch->launch.available_sms);
    ht_json_uint(json, "node", launch->launch.graph_node);
    ht_json_uint(json, "events", launch->event_count);
    ht_json_uint(json, "lost", launch->lost_records);
    ht_json_uint(json, "host", launch->launch.host_ns);
    ht_json_uint(json, "start", launch->start_ns);
    ht_json_uint(json, "duration", launch->duration_ns);
    ht_json_uint(json, "untraced", launch->untraced_median_ns);
    ht_json_uint(json, "shape", launch->launch.shape);
    ht_json_string(json, "detail", ht_detail_name(launch->launch.detail));
    print_origin(json, &launch->launch.origin);
    print_metrics(json, launch->metrics, launch->metric_count);
    ht_json_end(json);
}

static void print_timeline(ht_json *json, const ht_activity *items, size_t count) {
    static const char *const kinds[] = {"kernel", "copy", "memset", "graph", "range"};
    ht_json_uint(json, "activity_count", count);
    ht_json_array(json, "activities");
    for (const ht_activity *item = items; item < items + HT_MIN(count, MOST_LISTED); item++) {
        ht_json_object(json, NULL);
        ht_json_string(json, "kind", kinds[item->kind]);
        ht_json_string(json, "name", item->name);
        ht_json_string(json, "domain", item->domain);
        ht_json_uint(json, "depth", item->depth);
        ht_json_uint(json, "size", item->size_or_shape);
        ht_json_uint(json, "duration", item->end_ns - item->start_ns);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static void print_part(ht_json *json, ht_trace *trace, const ht_part *part) {
    static const char *const kinds[] = {"untraced", "problem", "metrics", "gap"};
    ht_json_object(json, NULL);
    ht_json_uint(json, "pid", part->process.pid);
    ht_json_int(json, "rank", part->process.rank);
    ht_json_bool(json, "complete", part->complete);
    ht_json_array(json, "notes");
    for (const ht_note *note = part->notes; note < part->notes + part->note_count; note++) {
        ht_json_object(json, NULL);
        ht_json_string(json, "kind", kinds[note->kind]);
        ht_json_string(json, "subject", note->subject);
        ht_json_string(json, "text", note->text);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_array(json, "shapes");
    for (size_t i = 0; i < part->shape_count; i++)
        print_shape(json, &part->shapes[i]);
    ht_json_end(json);
    print_periods(json, "stalls", part->stalls, part->stall_count);
    print_periods(json, "windows", part->windows, part->window_count);
    const ht_activity *items = NULL;
    size_t count = 0;
    if (ht_trace_activities(trace, part, &items, &count, NULL))
        print_timeline(json, items, count);
    ht_json_end(json);
}

int main(int argc, char **argv) {
    ht_error error = {"usage: program-facts TRACE"};
    ht_trace *trace = argc == 2 ? ht_trace_open((const char *const *)argv + 1, 1, &error) : NULL;
    if (!trace) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    ht_json json = {.out = stdout, .line_depth = 2};
    ht_json_object(&json, NULL);
    ht_json_array(&json, "launches");
    for (size_t i = 0; i < trace->launch_count; i++)
        print_launch(&json, &trace->launches[i]);
    ht_json_end(&json);
    ht_json_array(&json, "parts");
    for (size_t i = 0; i < trace->part_count; i++)
        print_part(&json, trace, &trace->parts[i]);
    ht_json_end(&json);
    ht_json_end(&json);
    ht_trace_close(trace);
    return ferror(stdout) != 0;
}
