#include "render/text_summary.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "summary/say.h"
#include "timeline/briefs.h"

enum {
    MOST_ROWS = 12,
    MOST_COMPARED = 200, // names, for what tells those in the table apart
    GUTTER = 2,
};
static const double SMALLEST_SHOWN_PCT = 0.5; // of a row that is not among the first few

typedef enum column {
    SHARE,
    CALLS,
    KERNEL,
    SHAPE,
    FROM,
    VERDICT,
    BEST,
    LAUNCH,
    COLUMN_COUNT,
} column;

// A column with a `narrowest` is text, and gives way in a narrow terminal.
static const struct {
    const char *title;
    int narrowest;
} COLUMNS[COLUMN_COUNT] = {{"share", 0}, {"calls", 0},    {"kernel", 16}, {"shape", 16},
                           {"from", 13}, {"verdict", 18}, {"at best", 0}, {"id", 0}};

typedef struct line {
    const ht_summary_row *row; // NULL for the titles
    const char *cells[COLUMN_COUNT];
} line;

static line line_of(ht_page *page, const ht_summary_row *row) {
    ht_arena *arena = &page->arena;
    const ht_row_diagnosis *diagnosis = &row->diagnosis;
    line made = {row, {0}};
    made.cells[SHARE] = isnan(row->share_pct)
                            ? "-"
                            : HT_SAY(arena, "%.*f%%", row->share_pct < 9.95, row->share_pct);
    made.cells[CALLS] = HT_SAY(arena, "%s", ht_figure_count((double)row->calls).text);
    made.cells[KERNEL] = row->name;
    made.cells[SHAPE] = row->problem;
    made.cells[FROM] = row->from;
    made.cells[VERDICT] = diagnosis->label;
    made.cells[BEST] = isfinite(diagnosis->max_speedup)
                           ? HT_SAY(arena, "%s%.*fx", diagnosis->floor_is_estimated ? "~" : "",
                                    diagnosis->max_speedup < 9.995 ? 2 : 0, diagnosis->max_speedup)
                           : "";
    made.cells[LAUNCH] = row->group ? HT_SAY(arena, "%u", row->group->representative->id) : "";
    return made;
}

static int width_of(ht_page *page, const char *text) {
    return ht_page_text_width(ht_page_safe(page, text));
}

// A column that is empty in every row gets no width. The widest text gives way first, but a long
// origin before a name, and in the end the origin goes.
static void fit_columns(ht_page *page, const line *lines, size_t count, int widths[COLUMN_COUNT]) {
    int total = -GUTTER;
    for (column i = 0; i < COLUMN_COUNT; i++) {
        widths[i] = 0;
        for (size_t j = 0; j < count; j++)
            widths[i] = HT_MAX(widths[i], width_of(page, lines[j].cells[i]));
        widths[i] = widths[i] ? HT_MAX(widths[i], (int)strlen(COLUMNS[i].title)) : 0;
        total += widths[i] ? widths[i] + GUTTER : 0;
    }
    for (; total > page->width; total--) {
        if (widths[FROM] > COLUMNS[FROM].narrowest && widths[KERNEL] <= HT_BRIEF_WIDTH) {
            widths[FROM]--;
            continue;
        }
        column widest = KERNEL;
        for (column i = SHAPE; i <= VERDICT; i++)
            if (widths[i] > COLUMNS[i].narrowest &&
                (widths[i] + COLUMNS[KERNEL].narrowest / 2 > widths[widest] ||
                 widths[widest] <= COLUMNS[widest].narrowest))
                widest = i;
        if (widths[widest] <= COLUMNS[widest].narrowest) {
            widths[FROM] = 0;
            return;
        }
        widths[widest]--;
    }
}

// "modeling…:175": the file gives way, and not the number.
static const char *fitted_line(ht_page *page, const char *text, int width) {
    const char *number = strrchr(text, ':');
    int kept = number ? width - 1 - (int)strlen(number) : 0;
    if (width_of(page, text) <= width || kept < 1)
        return text;
    const char *cut = text;
    while (kept-- > 0 && cut < number)
        ht_utf8_next(&cut);
    return HT_SAY(&page->arena, "%.*s…%s", (int)(cut - text), text, number);
}

static void write_line(ht_page *page, const line *one, const int widths[COLUMN_COUNT]) {
    const ht_row_diagnosis *diagnosis = one->row ? &one->row->diagnosis : NULL;
    column last = LAUNCH;
    while (last > KERNEL && !(widths[last] && *one->cells[last]))
        last--;
    for (column i = 0; i <= last; i++) {
        if (!widths[i])
            continue;
        const char *colour = !diagnosis                            ? page->dim
                             : i == VERDICT && diagnosis->alarm    ? page->bad
                             : i == VERDICT && !diagnosis->verdict ? page->dim
                                                                   : "";
        fprintf(page->out, "%*s%s", i ? GUTTER : 0, "", colour);
        int width = i == last ? HT_MIN(widths[i], width_of(page, one->cells[i])) : widths[i];
        if (COLUMNS[i].narrowest)
            fputs(ht_page_cell(page,
                               i == FROM ? fitted_line(page, one->cells[i], width) : one->cells[i],
                               width),
                  page->out);
        else
            fprintf(page->out, "%*s", widths[i], one->cells[i]);
        fputs(*colour ? page->plain : "", page->out);
    }
    fputc('\n', page->out);
}

static void write_table(ht_page *page, const ht_summary *summary, size_t count) {
    size_t name_count = HT_MAX(count, HT_MIN(summary->row_count, (size_t)MOST_COMPARED));
    line *lines = HT_NEW(&page->arena, line, count), titles = {0};
    const char **names = HT_NEW(&page->arena, const char *, name_count);
    for (size_t i = 0; i < name_count; i++)
        names[i] = summary->rows[i].name;
    for (size_t i = 0; i < count; i++)
        lines[i] = line_of(page, &summary->rows[i]);
    int widths[COLUMN_COUNT];
    fit_columns(page, lines, count, widths);
    const char **briefs = ht_briefs_of(names, name_count, widths[KERNEL], &page->arena);
    for (size_t i = 0; i < count; i++)
        lines[i].cells[KERNEL] = briefs[i];
    fit_columns(page, lines, count, widths);
    for (column i = 0; i < COLUMN_COUNT; i++)
        titles.cells[i] = COLUMNS[i].title;
    write_line(page, &titles, widths);
    for (size_t i = 0; i < count; i++)
        write_line(page, &lines[i], widths);
}

static void write_remainder(ht_page *page, const ht_summary *summary, size_t shown) {
    double share = 0;
    size_t traced = 0;
    for (size_t i = shown; i < summary->row_count; i++) {
        share += fmax(summary->rows[i].share_pct, 0);
        traced += summary->rows[i].group != NULL;
    }
    fprintf(page->out, "%4.*f%%  in %zu more", share < 9.95, share, summary->row_count - shown);
    if (traced)
        fprintf(page->out, ", %zu of them traced", traced);
    fputs(". For more: report --all, -k NAME or --launch ID.\n", page->out);
}

void ht_text_outliers(ht_page *page, const ht_summary *summary, bool all) {
    for (size_t i = 0; i < summary->outlier_count && (all || !i); i++)
        ht_page_sentence(page, "Outlier", summary->outliers[i].sentence);
}

static void write_notes(ht_page *page, const ht_summary *summary, ht_note_weight weight) {
    for (size_t i = 0; i < summary->note_count; i++)
        if (summary->notes[i].weight == weight)
            ht_page_sentence(page, summary->notes[i].label, summary->notes[i].text);
}

void ht_text_summary(ht_page *page, const ht_summary *summary, bool all) {
    fputs(page->bold, page->out);
    ht_page_words(page, summary->headline);
    fputs(page->plain, page->out);
    ht_page_end_line(page);
    write_notes(page, summary, HT_NOTE_LEADS);
    size_t shown = all ? summary->row_count : HT_MIN(summary->row_count, (size_t)MOST_ROWS);
    while (!all && shown < summary->row_count && shown > MOST_ROWS / 2 &&
           !summary->rows[shown - 1].group &&
           !(summary->rows[shown - 1].share_pct >= SMALLEST_SHOWN_PCT))
        shown--;
    write_table(page, summary, shown);
    if (shown < summary->row_count)
        write_remainder(page, summary, shown);
    ht_page_sentence(page, "Fixes", summary->small_fixes);
    ht_page_sentence(page, "No verdict", summary->undiagnosed);
    write_notes(page, summary, HT_NOTE_PLAIN);
    if (all)
        write_notes(page, summary, HT_NOTE_MINOR);
    ht_text_outliers(page, summary, all);
}

void ht_text_row_context(ht_page *page, const ht_summary *summary, const ht_summary_row *row) {
    ht_page_sentence(page, "Worth", ht_row_worth(summary, row, &page->arena));
    ht_page_sentence(page, "From", ht_origin_sentence(&row->origin, &page->arena));
}

void ht_text_untraced_row(ht_page *page, const ht_summary *summary, const ht_summary_row *row) {
    fputs(page->bold, page->out);
    ht_page_item(page, "", "%s:", row->name);
    fputs(page->plain, page->out);
    ht_page_words(page, ht_row_sentence(row, &page->arena));
    ht_page_end_line(page);
    ht_text_row_context(page, summary, row);
}
