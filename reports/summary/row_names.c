#include <string.h>

#include "format/names.h"
#include "summary/parts.h"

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

static void add_differences(ht_summary *summary, ht_summary_row *row) {
    const char *own = "";
    for (const char *at = row->origin.configuration; at && *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ",");
        if (differs_in(summary, row, at, length))
            own = HT_SAY(&summary->arena, "%s%s%.*s", own, *own ? ", " : "", (int)length, at);
        at += length;
    }
    if (*own)
        row->name = HT_SAY(&summary->arena, "%s [%s]", row->name, own);
}

void ht_rows_name(ht_summary *summary) {
    ht_arena *arena = &summary->arena;
    const char **symbols = HT_NEW(arena, const char *, summary->row_count);
    const char **names = HT_NEW(arena, const char *, summary->row_count);
    for (size_t i = 0; i < summary->row_count; i++)
        symbols[i] = summary->rows[i].symbol;
    ht_names_short(symbols, summary->row_count, arena, names);
    for (size_t i = 0; i < summary->row_count; i++) {
        ht_summary_row *row = &summary->rows[i];
        bool is_copy = row->class == HT_CLASS_COPY && strcmp(row->symbol, "memset") != 0;
        row->name = is_copy ? HT_SAY(arena, "copy, %s", row->symbol) : names[i];
        add_differences(summary, row);
        if (row->group)
            summary->groups[row->group - summary->groups].name = row->name;
    }
}
