#include "render/warnings.h"

#include <string.h>

#include "format/makers.h"
#include "format/names.h"
#include "format/warnings.h"

enum {
    MOST_WARNINGS = 3,
};

static bool is_told_as_fault(const ht_faults *faults, const ht_kernel *kernel,
                             const ht_warning *warning) {
    for (const ht_fault *fault = faults->items; fault < faults->items + faults->count; fault++)
        if (fault->warning && fault->warning->at.offset == warning->at.offset &&
            fault->warning->kind == warning->kind &&
            !strcmp(fault->launch->kernel->name, kernel->name))
            return true;
    return false;
}

static void write_warning(ht_page *page, const ht_kernel *kernel, const ht_warning *warning) {
    ht_page_label(page, "Warning");
    ht_page_item(page, "", "%s, %s:", ht_name_short(kernel->name, &page->arena),
                 ht_place_name(kernel, warning->at, &page->arena));
    ht_page_words(page, warning->text);
    ht_page_words(page, warning->advice);
    ht_page_end_line(page);
}

static size_t write_warnings(ht_page *page, const ht_faults *faults, bool races, bool all,
                             bool follows) {
    size_t count = 0;
    for (size_t i = 0; i < faults->warned_count; i++) {
        const ht_kernel *kernel = faults->warned[i]->kernel;
        // Its user can do nothing about a closed library's loops.
        if (!races && !all &&
            ht_language_of(kernel, &faults->warned[i]->launch) == HT_LANGUAGE_CLOSED_LIBRARY)
            continue;
        for (uint32_t at = 0; at < kernel->warning_count; at++) {
            const ht_warning *warning = &kernel->warnings[at];
            if (ht_warning_is_race(warning) != races || is_told_as_fault(faults, kernel, warning))
                continue;
            if (!count && follows)
                fputc('\n', page->out);
            if (count++ < MOST_WARNINGS || all)
                write_warning(page, kernel, warning);
        }
    }
    if (count > MOST_WARNINGS && !all)
        fprintf(page->out, "and %zu more; --all lists them\n", count - MOST_WARNINGS);
    return count;
}

bool ht_warnings_write_races(ht_page *page, const ht_faults *faults, bool all, bool follows) {
    return write_warnings(page, faults, true, all, follows);
}

void ht_warnings_write_slow_loops(ht_page *page, const ht_faults *faults, bool all) {
    write_warnings(page, faults, false, all, true);
}

void ht_warnings_write_json(ht_json *json, const ht_faults *faults, ht_arena *arena) {
    if (faults->unchecked_codes && !faults->checked_codes) {
        ht_json_null(json, "warnings");
        return;
    }
    ht_json_array(json, "warnings");
    for (size_t i = 0; i < faults->warned_count; i++) {
        const ht_kernel *kernel = faults->warned[i]->kernel;
        for (uint32_t at = 0; at < kernel->warning_count; at++) {
            ht_json_object(json, NULL);
            ht_json_string(json, "kernel", ht_name_demangle(kernel->name, arena));
            ht_warning_put_fields(json, kernel, &kernel->warnings[at], arena);
            ht_json_end(json);
        }
    }
    ht_json_end(json);
}
