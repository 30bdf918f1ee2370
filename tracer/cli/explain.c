#include "cli/explain.h"

#include "cli/machine.h"
#include "format/names.h"

#include <string.h>

static const ht_note *find_note(const ht_trace *trace, ht_note_kind kind) {
    for (const ht_part *part = trace->parts; part < trace->parts + trace->part_count; part++)
        for (size_t i = 0; i < part->note_count; i++)
            if (part->notes[i].kind == kind)
                return &part->notes[i];
    return NULL;
}

const char *ht_explain_noted(const ht_trace *trace) {
    const ht_note *note = find_note(trace, HT_NOTE_PROBLEM);
    return note ? note->text : NULL;
}

static size_t count_kernel_launches(ht_trace *trace) {
    size_t launches = 0;
    for (const ht_part *part = trace->parts; part < trace->parts + trace->part_count; part++)
        for (size_t i = 0; i < part->sum_count; i++)
            launches += part->sums[i].kind == HT_ACTIVITY_KERNEL ? part->sums[i].calls : 0;
    return launches;
}

static const char *describe_selection(const ht_record_options *options, ht_arena *arena) {
    bool waits = options->from_start && strcmp(options->from_start, "off") == 0;
    const char *given[][2] = {
        {"--kernel", options->kernel},
        {"--nvtx", options->nvtx},
        {"--launch-skip", options->launch_skip},
        {"--profile-from-start", waits ? "off" : NULL},
    };
    const char *text = "";
    for (size_t i = 0; i < HT_COUNT(given); i++)
        if (given[i][1])
            text = ht_must(ht_arena_printf(arena, "%s %s '%s'", text, given[i][0], given[i][1]));
    return text;
}

static const char *explain_launches(size_t count, const ht_record_options *options,
                                    ht_arena *arena) {
    const char *selection = describe_selection(options, arena);
    if (*selection)
        return ht_arena_printf(arena,
                               "none of the program's kernel launches (%zu) was selected by%s. "
                               "Widen the selection; the report lists the kernels",
                               count, selection);
    return ht_arena_printf(
        arena,
        "none of the program's kernel launches (%zu) uses TMA or tensor cores. Build "
        "for sm_90a, or name a kernel with -k",
        count);
}

const char *ht_explain_emptiness(ht_trace *trace, const ht_record_options *options,
                                 const char *no_cupti, ht_arena *arena) {
    const ht_note *refusal = find_note(trace, HT_NOTE_UNTRACED);
    const ht_note *gap = find_note(trace, HT_NOTE_GAP);
    if (refusal)
        return ht_must(ht_arena_printf(arena, "%s ran untraced: %s",
                                       ht_name_short(refusal->subject, arena), refusal->text));
    if (gap)
        return gap->text;
    if (trace->damage)
        return trace->damage;
    ht_machine machine;
    ht_machine_examine(NULL, &machine);
    if (machine.passed <= HT_CHECK_GPU)
        return ht_must(ht_arena_strdup(arena, machine.problem.message));
    size_t launches = count_kernel_launches(trace);
    if (launches)
        return ht_must((char *)explain_launches(launches, options, arena));
    if (trace->part_count)
        return no_cupti ? no_cupti : "the program launched no kernel";
    return "the program did not use CUDA. If it starts its work in a container or on another host, "
           "run hopper-trace there";
}
