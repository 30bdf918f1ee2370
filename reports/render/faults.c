#include "render/faults.h"

#include <string.h>

#include "base/numbers.h"
#include "format/names.h"
#include "format/warnings.h"
#include "render/warnings.h"

enum {
    MOST_FAULTS = 3,
    MOST_STUCK = 5,
};

static void write_paragraph(ht_page *page, const char *label, const char *words) {
    ht_page_label(page, label);
    ht_page_words(page, words);
    ht_page_end_line(page);
}

// A warning's lines need not be those of sites.
static ht_code_place place_of(const ht_fault *fault, bool cause) {
    const ht_site *site = cause ? fault->cause_site : fault->site;
    if (fault->warning)
        return cause ? fault->warning->cause : fault->warning->at;
    return site ? ht_site_place(site) : (ht_code_place){0};
}

static const char *text_at(const ht_kernel *kernel, ht_code_place place) {
    return ht_frame_text(kernel, ht_user_frame(kernel, place.frames, place.frame_count));
}

static void write_source(ht_page *page, const ht_kernel *kernel, ht_code_place place) {
    const char *text = text_at(kernel, place);
    if (!text)
        return;
    ht_page_label(page, "");
    fprintf(page->out, "%s%s%s  %s", page->dim,
            ht_page_safe(page, ht_place_source(kernel, place, &page->arena)), page->plain,
            ht_page_safe(page, text));
    ht_page_end_line(page);
}

static void write_stuck(ht_page *page, const ht_fault *fault, bool all) {
    uint32_t listed = 0;
    for (const ht_stuck *stuck = fault->stuck; stuck < fault->stuck + fault->stuck_count; stuck++)
        if (!stuck->is_root && (listed++ < MOST_STUCK || all))
            write_paragraph(page, listed == 1 ? "As a result" : "", stuck->text);
    if (listed > MOST_STUCK && !all)
        write_paragraph(page, "", "and more; --all lists them");
}

static void write_fault(ht_page *page, const ht_fault *fault, bool all) {
    const ht_kernel *kernel = fault->launch->kernel;
    const ht_process *process = &fault->launch->part->process;
    bool is_race = fault->kind == HT_FAULT_STORE_REUSE || fault->warning;
    fprintf(page->out, "%s%s%s %s in %s", page->bold, ht_page_safe(page, fault->kernel),
            page->plain,
            fault->hung ? "hangs"
            : is_race   ? "has a race"
                        : "has a barrier mistake",
            fault->occasion);
    if (process->rank >= 0)
        fprintf(page->out, ", on rank %d", process->rank);
    fprintf(page->out, ": %s%s%s\n", page->bad, ht_fault_kind_label(fault->kind), page->plain);
    write_paragraph(page, fault->kind == HT_FAULT_UNKNOWN ? "Seen" : "Cause", fault->explanation);
    write_source(page, kernel, place_of(fault, false));
    write_source(page, kernel, place_of(fault, true));
    write_paragraph(page, fault->kind == HT_FAULT_UNKNOWN ? "Next" : "Fix", fault->advice);
    write_stuck(page, fault, all);
    write_paragraph(page, "Extent", fault->extent);
}

static void write_checked(ht_page *page, const ht_faults *faults) {
    const char *launches = faults->replayed_launches == 1 ? "launch" : "launches";
    ht_page_label(page, "Barriers");
    if (faults->checked_phases)
        ht_page_item(page, "", "no mistake in %s phases of %zu %s",
                     ht_figure_count((double)faults->checked_phases).text,
                     faults->replayed_launches, launches);
    else if (faults->unchecked_phases)
        ht_page_item(page, "", "not checked: the counts of all %s phases of %zu %s are unknown",
                     ht_figure_count((double)faults->unchecked_phases).text,
                     faults->replayed_launches, launches);
    else
        ht_page_item(page, "", "nothing to check: no mbarrier phase was recorded in %zu %s",
                     faults->replayed_launches, launches);
    if (faults->phases_of_hidden_bytes)
        ht_page_item(page, ";", "the bytes of %s of them leave no record, as st.async's do",
                     ht_figure_count((double)faults->phases_of_hidden_bytes).text);
    if (faults->checked_phases && faults->unchecked_phases)
        ht_page_item(page, ";", "%s more could not be checked",
                     ht_figure_count((double)faults->unchecked_phases).text);
    if (faults->checked_stores)
        ht_page_item(page, ";", "no buffer reused under %s TMA stores",
                     ht_figure_count((double)faults->checked_stores).text);
    ht_page_end_line(page);
    if (!faults->checked_phases && !faults->checked_stores)
        return;
    ht_page_label(page, "");
    ht_page_words(page, "Not looked for: races between threads' own loads and stores, in shared or "
                        "global memory, and a thread's read of a stage that it has released.");
    if (faults->unchecked_codes)
        ht_page_words(page, "This trace is too old to show a missing fence or a reused buffer.");
    ht_page_end_line(page);
}

static void write_failure(ht_page *page, const ht_traced_launch *launch) {
    fprintf(page->out, "%sThe GPU reported an error%s while %s%s%s was in flight, in %s\n",
            page->bad, page->plain, page->bold,
            ht_page_safe(page, ht_name_short(launch->kernel->name, &page->arena)), page->plain,
            ht_launch_occasion(&launch->launch, &page->arena));
    write_paragraph(page, "Next",
                    "No cause was found. compute-sanitizer finds bad addresses and instructions.");
}

bool ht_faults_write_text(ht_page *page, const ht_faults *faults, bool all) {
    bool is_unexplained = faults->failed && !ht_faults_explain_failure(faults);
    if (is_unexplained)
        write_failure(page, faults->failed);
    size_t shown = all ? faults->count : HT_MIN(faults->count, (size_t)MOST_FAULTS);
    for (size_t i = 0; i < shown; i++) {
        if (i || is_unexplained)
            fputc('\n', page->out);
        write_fault(page, &faults->items[i], all);
    }
    if (shown < faults->count)
        fprintf(page->out, "and %zu more; --all lists them\n", faults->count - shown);
    if (!faults->count && faults->replayed_launches)
        write_checked(page, faults);
    bool has_text = is_unexplained || faults->count || faults->replayed_launches;
    return ht_warnings_write_races(page, faults, all, has_text) || has_text;
}

static const char *source_of(const ht_fault *fault, const ht_site *site, ht_arena *arena) {
    return site ? ht_site_source(fault->launch->kernel, site, arena) : NULL;
}

static void put_stuck(ht_json *json, const ht_fault *fault, ht_arena *arena) {
    ht_json_array(json, "stuck");
    for (const ht_stuck *stuck = fault->stuck; stuck < fault->stuck + fault->stuck_count; stuck++) {
        ht_json_object(json, NULL);
        ht_json_uint(json, "sm", stuck->sm);
        ht_json_array(json, "warps");
        for (uint32_t i = 0; i < stuck->warp_count; i++)
            ht_json_uint(json, NULL, stuck->first_warp + i);
        ht_json_end(json);
        ht_json_string(json, "source", source_of(fault, stuck->site, arena));
        ht_json_bool(json, "root", stuck->is_root);
        ht_json_string(json, "text", stuck->text);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static void put_fault(ht_json *json, const ht_fault *fault, ht_arena *arena) {
    const ht_traced_launch *launch = fault->launch;
    ht_json_object(json, NULL);
    ht_json_string(json, "kind", ht_fault_kind_name(fault->kind));
    ht_json_string(json, "kernel", ht_name_demangle(launch->kernel->name, arena));
    ht_json_array(json, "cta");
    for (int axis = 0; axis < 3; axis++)
        ht_json_uint(json, NULL, fault->cta_index[axis]);
    ht_json_end(json);
    ht_json_string(json, "source", ht_place_source(launch->kernel, place_of(fault, false), arena));
    ht_json_string(json, "source_text", text_at(launch->kernel, place_of(fault, false)));
    ht_json_string(json, "cause_source",
                   ht_place_source(launch->kernel, place_of(fault, true), arena));
    ht_json_bool(json, "hung", fault->hung);
    ht_json_uint(json, "launch", launch->id);
    ht_json_string(json, "occasion", fault->occasion);
    ht_json_uint(json, "sm", fault->sm);
    ht_json_uint(json, "warp", fault->warp);
    ht_json_string(json, "barrier", fault->barrier);
    ht_json_string(json, "explanation", fault->explanation);
    ht_json_string(json, "advice", fault->advice);
    ht_json_uint(json, "ctas", fault->cta_count);
    ht_json_uint(json, "launches", fault->launch_count);
    put_stuck(json, fault, arena);
    ht_json_end(json);
}

void ht_faults_write_json(ht_json *json, const ht_faults *faults) {
    ht_arena arena = {0};
    ht_json_array(json, "faults");
    for (size_t i = 0; i < faults->count; i++)
        put_fault(json, &faults->items[i], &arena);
    ht_json_end(json);
    ht_warnings_write_json(json, faults, &arena);
    ht_json_object(json, "barriers_checked");
    ht_json_uint(json, "launches", faults->replayed_launches);
    ht_json_uint(json, "phases", faults->checked_phases);
    ht_json_uint(json, "unchecked_phases", faults->unchecked_phases);
    ht_json_uint(json, "phases_with_unchecked_bytes", faults->phases_of_hidden_bytes);
    if (faults->unchecked_codes && !faults->checked_codes)
        ht_json_null(json, "stores");
    else
        ht_json_uint(json, "stores", faults->checked_stores);
    ht_json_end(json);
    ht_arena_free(&arena);
}
