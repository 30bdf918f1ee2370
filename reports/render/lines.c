#include "render/lines.h"

#include <math.h>

#include "base/text.h"

enum {
    MOST_LINES = 3,
    INDENT = 9,
    SHARE_WIDTH = 8,
    WIDEST_SOURCE = 40,
    NARROWEST_TEXT = 16,
    PERCENT_DECIMALS = 2,
};

static const double SMALLEST_SHOWN_PCT = 3;

static const char *limit_of(const ht_line *line) {
    return line->because ? ht_because_label(line->because) : "";
}

static void write_cut(ht_page *page, const char *text, int width) {
    const char *safe = ht_page_safe(page, text), *end = safe;
    bool fits = ht_page_text_width(safe) <= width;
    for (int left = fits ? width : width - 3; left && *end; left--)
        ht_utf8_next(&end);
    fprintf(page->out, "%.*s%s", (int)(end - safe), safe, fits ? "" : "...");
}

void ht_lines_write_text(ht_page *page, const ht_lines *lines) {
    const ht_line *first = lines->items, *end = first;
    int source_width = 0, limit_width = 0;
    for (uint32_t i = 0; i < lines->count && i < MOST_LINES && end->share_pct >= SMALLEST_SHOWN_PCT;
         i++, end++) {
        source_width = HT_MAX(source_width, ht_page_text_width(ht_page_safe(page, end->source)));
        limit_width = HT_MAX(limit_width, end->because ? ht_page_text_width(limit_of(end)) + 2 : 0);
    }
    source_width = HT_MIN(source_width, WIDEST_SOURCE);
    int room = page->width - INDENT - SHARE_WIDTH - source_width - limit_width - 5;
    for (const ht_line *line = first; line != end; line++) {
        bool has_text = line->text && room >= NARROWEST_TEXT, has_more = has_text || line->because;
        const char *source = ht_page_cell(page, line->source, source_width);
        fprintf(page->out, "%*s%3.0f%% %s  %s", INDENT, "", line->share_pct,
                line->measured ? "    " : "est.",
                has_more ? source : ht_page_safe(page, line->source));
        if (has_more)
            fprintf(page->out, "  %-*s", has_text ? limit_width : 0, limit_of(line));
        if (has_text) {
            fputs(page->dim, page->out);
            write_cut(page, line->text, room);
            fputs(page->plain, page->out);
        }
        ht_page_end_line(page);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): lines.c bounds the depth
static void put_lines(ht_json *json, const char *key, const ht_line *lines, uint32_t count) {
    ht_json_array(json, key);
    for (uint32_t i = 0; i < count; i++) {
        ht_json_object(json, NULL);
        ht_json_string(json, "source", lines[i].source);
        ht_json_rounded(json, "share_pct", lines[i].share_pct, PERCENT_DECIMALS);
        ht_json_bool(json, "measured", lines[i].measured);
        ht_json_string(json, "because", ht_because_name(lines[i].because));
        ht_json_string(json, "text", lines[i].text);
        put_lines(json, "inlined", lines[i].inlined, lines[i].inlined_count);
        ht_json_end(json);
    }
    ht_json_end(json);
}

void ht_lines_write_json(ht_json *json, const ht_lines *lines) {
    if (lines->known)
        put_lines(json, "lines", lines->items, lines->count);
    else
        ht_json_null(json, "lines");
    ht_json_rounded(json, "attributed_pct", lines->known ? lines->attributed_pct : NAN,
                    PERCENT_DECIMALS);
}
