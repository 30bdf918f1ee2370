#include <string.h>

#include "format/names.h"
#include "summary/parts.h"
#include "summary/titles.h"

enum {
    MOST_COMPARED = 256, // of the largest rows, for each row
};

// Whether "A=1, B=2" has the setting "B=2".
static bool has_setting(const char *configuration, const char *setting, size_t length) {
    for (const char *at = configuration; *at; at += strspn(at, ", ")) {
        size_t own = strcspn(at, ",");
        if (own == length && !memcmp(at, setting, length))
            return true;
        at += own;
    }
    return false;
}

static bool differs_in(const ht_summary *summary, const ht_summary_row *row, const char *setting,
                       size_t length) {
    for (size_t i = 0; i < HT_MIN(summary->row_count, (size_t)MOST_COMPARED); i++) {
        const ht_summary_row *other = &summary->rows[i];
        if (other->origin.configuration && !strcmp(other->symbol, row->symbol) &&
            !has_setting(other->origin.configuration, setting, length))
            return true;
    }
    return false;
}

static const char *differences(ht_summary *summary, const ht_summary_row *row) {
    const char *own = "";
    for (const char *at = row->origin.configuration; at && *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ",");
        if (differs_in(summary, row, at, length))
            own = HT_SAY(&summary->arena, "%s%s%.*s", own, *own ? ", " : "", (int)length, at);
        at += length;
    }
    return *own ? HT_SAY(&summary->arena, " [%s]", own) : "";
}

// Where a package holds the model, one line of the user's launches all of it.
static const char *telling_line(const ht_summary *summary, const ht_told_origin *own) {
    if (!own->line)
        return own->model_line ? own->model_line : "";
    for (size_t i = 0; own->model_line && i < HT_MIN(summary->row_count, (size_t)MOST_COMPARED);
         i++) {
        const ht_told_origin *other = &summary->rows[i].origin;
        if (other->line && other->model_line && !strcmp(other->line, own->line) &&
            strcmp(other->model_line, own->model_line) != 0)
            return own->model_line;
    }
    return own->line;
}

void ht_rows_name(ht_summary *summary) {
    ht_arena *arena = &summary->arena;
    const char **symbols = HT_NEW(arena, const char *, summary->row_count);
    const char **names = HT_NEW(arena, const char *, summary->row_count);
    for (size_t i = 0; i < summary->row_count; i++)
        symbols[i] = summary->rows[i].symbol;
    const char **titles = HT_NEW(arena, const char *, summary->row_count);
    ht_names_short(symbols, summary->row_count, arena, names);
    ht_titles_of(symbols, summary->row_count, arena, titles);
    for (size_t i = 0; i < summary->row_count; i++) {
        ht_summary_row *row = &summary->rows[i];
        bool is_copy = row->class == HT_CLASS_COPY && strcmp(row->symbol, "memset") != 0;
        const char *settings = differences(summary, row);
        row->name = is_copy ? HT_SAY(arena, "copy, %s", row->symbol)
                            : HT_SAY(arena, "%s%s", titles[i], settings);
        row->from = telling_line(summary, &row->origin);
        if (row->group) // scripts match a diff's kernels by these, so they keep the short name
            summary->groups[row->group - summary->groups].name =
                HT_SAY(arena, "%s%s", names[i], settings);
    }
}
