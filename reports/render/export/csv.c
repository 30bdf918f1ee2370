// One line for each slice, as RFC 4180 has it.
#include <inttypes.h>
#include <string.h>

#include "render/export/sink.h"

// A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first.
static void put_text(FILE *out, const char *text) {
    text = text ? text : "";
    char first = text[strspn(text, " ")];
    bool formula = first && strchr("=+-@", first);
    bool quoted = formula || strpbrk(text, "\",;");
    fputs(formula ? ",\"'" : quoted ? ",\"" : ",", out);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', out);
        putc_unlocked(*text, out);
    }
    if (quoted)
        putc_unlocked('"', out);
}

static void put_index(FILE *out, const char *separator, uint32_t index) {
    fputs(separator, out);
    if (index != HT_NONE)
        fprintf(out, "%u", index);
}

static void begin(ht_export_sink *sink) {
    fputs("launch,sm,group,track,kind,name,state,certainty,begin_ns,end_ns,begin_cycle,end_cycle,"
          "step,barrier,source,note\r\n",
          sink->out);
}

static void write_slice(ht_export_sink *sink, const ht_export_track *track,
                        const ht_export_slice *slice) {
    FILE *out = sink->out;
    const ht_export_group *group = track->group;
    put_index(out, "", group->launch == HT_NONE ? slice->launch : group->launch);
    put_index(out, ",", group->sm);
    put_text(out, group->name);
    put_text(out, track->name);
    put_text(out, track->kind);
    put_text(out, slice->name);
    fprintf(out, ",%s,%s,%" PRId64 ",%" PRId64, slice->state, slice->certainty, slice->begin,
            slice->end);
    if (slice->has_cycles)
        fprintf(out, ",%" PRId64 ",%" PRId64, slice->begin_cycle, slice->end_cycle);
    else
        fputs(",,", out);
    put_index(out, ",", slice->step);
    put_index(out, ",", slice->barrier);
    put_text(out, slice->source);
    put_text(out, slice->note);
    fputs("\r\n", out);
}

const ht_export_format ht_export_csv = {.name = "csv", .begin = begin, .slice = write_slice};
