// The passes, in order:
//
//     sass/    disassemble the kernel, classify each instruction, build the flow graph
//     sites/   find the sites and the hot loops, from the facts in flow/
//     plan/    decide which records each site needs, and put them in order
//     emit/    borrow registers, and weave the probes into the code
//     hazards  disassemble the result, and check it against the original
//     patterns hold its stalls to what the compiler emits
//     link/    put the code into a copy of the cubin, with one more parameter and shared variables
#include "patch/job.h"

#include <string.h>

#include "cubin/opcodes.h"
#include "patch/emit/borrow.h"
#include "patch/hazards.h"
#include "patch/link/calls.h"
#include "patch/link/constants.h"
#include "patch/link/parameters.h"
#include "patch/link/relocate.h"
#include "patch/link/shrink.h"
#include "patch/link/variables.h"
#include "patch/patterns.h"
#include "patch/plan/exits.h"
#include "patch/plan/loop_order.h"
#include "patch/plan/outline.h"
#include "patch/plan/plan.h"
#include "patch/plan/sequence.h"
#include "patch/sass/disassemble.h"
#include "patch/sites/describe.h"
#include "patch/sites/marks.h"
#include "patch/warnings/warnings.h"

static const ht_symbol *find_kernel(const ht_cubin *cubin, const char *name) {
    for (size_t i = 0; i < cubin->symbol_count; i++)
        if (ht_symbol_is_kernel(&cubin->symbols[i]) && strcmp(cubin->symbols[i].name, name) == 0)
            return &cubin->symbols[i];
    return NULL;
}

// Keeps only the kernel's description, if there is a refusal.
static void settle(ht_twin *twin, ht_refusal refusal, ht_arena *arena) {
    if (refusal.kind)
        *twin = (ht_twin){twin->kernel, ht_must(ht_refusal_message(refusal, arena)), refusal.kind,
                          .detail = twin->detail, .jitters = twin->jitters};
}

// Returns the loops that may hold records in registers.
static ht_loops plan_probes(ht_patch_job *job, ht_arena *arena, ht_twin *twin) {
    bool is_outline = twin->detail == HT_DETAIL_OUTLINE;
    uint16_t counter = ht_counter_register(&job->program);
    job->probes = is_outline
                      ? ht_plan_outline(&job->program, &job->places, counter, &twin->kernel, arena)
                      : ht_plan_probes(&job->program, &job->places, twin->detail, twin->jitters,
                                       counter, arena);
    const ht_places none = {0};
    ht_loops loops =
        ht_loops_find(&job->program, is_outline || twin->jitters ? &none : &job->places, arena);
    ht_loop_order_mark(&job->program, &job->places, &loops, &job->probes, arena);
    return loops;
}

static ht_refusal place_probes(ht_patch_job *job, ht_arena *arena, ht_twin *twin) {
    ht_refusal refusal = ht_calls_check(&job->cubin, job->kernel, &job->program);
    if (!refusal.kind)
        refusal = ht_parameters_plan(&job->cubin, job->kernel, arena, twin, &job->arguments);
    if (!refusal.kind)
        refusal = ht_exits_plan(&job->program, arena);
    if (refusal.kind)
        return refusal;
    ht_loops loops = plan_probes(job, arena, twin);
    twin->probes = HT_NEW(arena, ht_probe_table, 1);
    refusal = ht_sequence_probes(&job->program, &job->places, twin->detail, &job->probes,
                                 twin->probes, arena);
    if (refusal.kind)
        return refusal;
    // Weaving adds scoreboards, and the hazard check needs the instructions as they were.
    ht_program edited = job->program;
    edited.code = HT_NEW(arena, ht_instruction, edited.count);
    memcpy(edited.code, job->program.code, edited.count * sizeof *edited.code);
    ht_resources known = {.detail = twin->detail,
                          .id_bits = twin->probes->id_bits,
                          .registers = twin->kernel.registers,
                          .arguments = job->arguments};
    return ht_weave(&edited, &loops, &job->probes, known, arena, &job->woven);
}

bool ht_patch_detail_parse(const char *name, ht_patch_options *options) {
    options->jitters = strcmp(name, "jitter") == 0;
    return ht_detail_parse(options->jitters ? "full" : name, &options->detail);
}

bool ht_patch_weave(const void *cubin, size_t size, const char *name,
                    const ht_patch_options *options, ht_arena *arena, ht_patch_job *job,
                    ht_twin *twin, ht_error *error) {
    *job = (ht_patch_job){0};
    *twin = (ht_twin){.kernel.name = ht_must(ht_arena_strdup(arena, name)),
                      .detail = options->detail,
                      .jitters = options->jitters};
    if (!ht_cubin_open(cubin, size, arena, &job->cubin, error))
        return false;
    job->kernel = find_kernel(&job->cubin, name);
    if (!job->kernel)
        return HT_FAIL(error, "the cubin has no kernel named %s", name);
    if (job->cubin.architecture != HT_HOPPER) {
        const char *found = ht_must(ht_arena_printf(arena, "sm_%u", job->cubin.architecture));
        settle(twin, (ht_refusal){HT_REFUSED_ARCHITECTURE, found}, arena);
        return true;
    }
    if (!ht_disassemble_kernel(options->nvdisasm, &job->cubin, job->kernel, arena, &job->program,
                               error))
        return false;
    job->indirect = ht_indirect_flow_read(&job->cubin, job->kernel, &job->program, arena);
    ht_refusal refusal = ht_program_connect(&job->program, &job->indirect, arena);
    job->places = ht_places_find(&job->program, &job->cubin, options->detail, arena);
    ht_places_add_marks(&job->places, &job->program, &options->marks, arena);
    twin->kernel = ht_describe_kernel(&job->cubin, job->kernel, &job->program, &job->places, arena);
    if (!refusal.kind)
        ht_warnings_find(&job->program, &twin->kernel, arena);
    settle(twin, refusal.kind ? refusal : place_probes(job, arena, twin), arena);
    return true;
}

const char *ht_patch_check(ht_patch_job *job, const ht_patch_options *options, ht_arena *arena) {
    ht_program patched;
    ht_error error;
    if (!ht_disassemble_words(options->nvdisasm, job->woven.code.words, job->woven.code.count,
                              arena, &patched, &error))
        return ht_must(ht_arena_strdup(arena, error.message));
    const char *hazard =
        ht_hazards_check(&job->program, &job->indirect, &patched, &job->woven, arena);
    if (hazard)
        return hazard;
    ht_patterns_enforce(&patched, job->woven.code.origins);
    for (uint32_t i = 0; i < patched.count; i++)
        job->woven.code.words[i] = patched.code[i].word;
    return NULL;
}

static ht_refusal build_module(const ht_patch_job *job, ht_arena *arena, ht_twin *twin) {
    if (!ht_edit_is_safe(&job->cubin))
        return HT_REFUSE(HT_REFUSED_OVERLAPPING_SECTIONS);
    ht_edit edit = ht_edit_copy(&job->cubin, arena);
    ht_relocate(&edit, job->kernel, &job->woven);
    ht_parameters_extend(&edit, job->kernel, twin);
    ht_refusal refusal = ht_variables_share(&edit, job->kernel, &job->program, &job->woven, twin);
    if (!refusal.kind)
        refusal = ht_constants_share(&edit, job->kernel, &job->program, &job->woven, job->arguments,
                                     twin);
    ht_shrink_variables(&edit);
    twin->cubin = edit.bytes;
    twin->cubin_size = edit.size;
    return refusal;
}

bool ht_patch_kernel(const void *cubin, size_t size, const char *name,
                     const ht_patch_options *options, ht_arena *arena, ht_twin *twin,
                     ht_error *error) {
    ht_patch_job job;
    if (!ht_patch_weave(cubin, size, name, options, arena, &job, twin, error))
        return false;
    if (twin->refusal)
        return true;
    const char *hazard = ht_patch_check(&job, options, arena);
    settle(twin, hazard ? (ht_refusal){HT_REFUSED_HAZARD, hazard} : build_module(&job, arena, twin),
           arena);
    return true;
}
