#include "render/html/roofline.h"

static void begin_keyed(ht_json *json, ht_plot_key key) {
    ht_json_object(json, NULL);
    ht_json_uint(json, "paint", key.paint);
    ht_json_string(json, "certainty", ht_certainty_name(key.certainty));
    ht_json_string(json, "label", key.label);
    ht_json_string(json, "text", key.text);
}

static void put_place(ht_json *json, const char *key, const double at[2]) {
    ht_json_array(json, key);
    ht_json_rounded(json, NULL, at[0], 4);
    ht_json_rounded(json, NULL, at[1], 4);
    ht_json_end(json);
}

static void put_ticks(ht_json *json, const char *key, const ht_plot_tick *ticks, size_t count) {
    ht_json_array(json, key);
    for (size_t i = 0; i < count; i++) {
        ht_json_object(json, NULL);
        ht_json_rounded(json, "at", ticks[i].at, 4);
        ht_json_string(json, "label", ticks[i].label);
        ht_json_end(json);
    }
    ht_json_end(json);
}

void ht_put_roofline(ht_json *json, ht_roofline_plot plot) {
    ht_json_object(json, "roofline");
    ht_json_array(json, "limits");
    for (size_t i = 0; i < plot.limit_count; i++) {
        begin_keyed(json, plot.limits[i].key);
        ht_json_rounded(json, "part", plot.limits[i].part, 4);
        ht_json_bool(json, "is_floor", plot.limits[i].is_floor);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_array(json, "lines");
    for (size_t i = 0; i < plot.line_count; i++) {
        begin_keyed(json, plot.lines[i].key);
        put_place(json, "from", plot.lines[i].from);
        put_place(json, "to", plot.lines[i].to);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_array(json, "points");
    for (size_t i = 0; i < plot.point_count; i++) {
        begin_keyed(json, plot.points[i].key);
        put_place(json, "at", plot.points[i].at);
        ht_json_number(json, "radius", plot.points[i].radius);
        ht_json_end(json);
    }
    ht_json_end(json);
    put_ticks(json, "across", plot.across, plot.across_count);
    put_ticks(json, "up", plot.up, plot.up_count);
    ht_json_string(json, "note", plot.note);
    ht_json_end(json);
}
