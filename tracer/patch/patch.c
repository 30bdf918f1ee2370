#include "patch/job.h"

#include <string.h>

#include "cubin/opcodes.h"
#include "patch/hazards.h"
#include "patch/link/parameters.h"
#include "patch/link/relocate.h"
#include "patch/link/variables.h"
#include "patch/plan/loop_order.h"
#include "patch/plan/plan.h"
#include "patch/plan/sequence.h"
#include "patch/sass/disassemble.h"
#include "patch/sites/describe.h"

static const ht_symbol *find_kernel(const ht_cubin *cubin, const char *name) {
    for (size_t i = 0; i < cubin->symbol_count; i++)
        if (ht_symbol_is_kernel(&cubin->symbols[i]) && strcmp(cubin->symbols[i].name, name) == 0)
            return &cubin->symbols[i];
    return NULL;
}

static const char *place_probes(ht_patch_job *job, ht_arena *arena, ht_twin *twin) {
    unsigned arguments = 0;
    const char *obstacle = ht_state_check_calls(&job->cubin, job->kernel, &job->program, arena);
    if (!obstacle)
        obstacle = ht_parameters_plan(&job->cubin, job->kernel, arena, twin, &arguments);
    if (obstacle)
        return obstacle;
    job->probes = ht_plan_probes(&job->program, &job->places, twin->detail, arena);
    ht_loops loops = ht_loops_find(&job->program, &job->places, arena);
    ht_succession_mark(&job->program, &job->places, &loops, &job->probes, arena);
    twin->probes = HT_NEW(arena, ht_probe_table, 1);
    obstacle = ht_sequence_probes(&job->program, &job->places, twin->detail, &job->probes,
                                  twin->probes, arena);
    if (obstacle)
        return obstacle;
    // Weaving adds scoreboards, and the hazard check needs the instructions as they were.
    ht_program draft = job->program;
    draft.code = HT_NEW(arena, ht_instruction, draft.count);
    memcpy(draft.code, job->program.code, draft.count * sizeof *draft.code);
    ht_resources known = {.detail = twin->detail,
                          .id_bits = twin->probes->id_bits,
                          .registers = twin->kernel.registers,
                          .arguments = arguments};
    return ht_weave(&draft, &loops, &job->probes, known, arena, &job->woven);
}

bool ht_patch_weave(const void *cubin, size_t size, const char *name,
                    const ht_patch_options *options, ht_arena *arena, ht_patch_job *job,
                    ht_twin *twin, ht_error *error) {
    *job = (ht_patch_job){0};
    *twin =
        (ht_twin){.kernel.name = ht_must(ht_arena_strdup(arena, name)), .detail = options->detail};
    if (!ht_cubin_open(cubin, size, arena, &job->cubin, error))
        return false;
    job->kernel = find_kernel(&job->cubin, name);
    if (!job->kernel)
        return HT_FAIL(error, "the cubin has no kernel named %s", name);
    if (job->cubin.architecture != HT_HOPPER) {
        twin->refusal = ht_must(ht_arena_printf(
            arena, "it is compiled for sm_%u, not for Hopper (sm_90)", job->cubin.architecture));
        return true;
    }
    if (!ht_disassemble_kernel(options->nvdisasm, &job->cubin, job->kernel, arena, &job->program,
                               error))
        return false;
    job->indirect = ht_indirect_flow_read(&job->cubin, job->kernel, &job->program, arena);
    twin->refusal = ht_program_connect(&job->program, &job->indirect, arena);
    job->places = ht_places_find(&job->program, &job->cubin, options->detail, arena);
    twin->kernel = ht_describe_kernel(&job->cubin, job->kernel, &job->program, &job->places, arena);
    if (!twin->refusal)
        twin->refusal = place_probes(job, arena, twin);
    return true;
}

const char *ht_patch_check(const ht_patch_job *job, const ht_patch_options *options,
                           ht_arena *arena) {
    ht_program patched;
    ht_error error;
    if (!ht_disassemble_words(options->nvdisasm, job->woven.code.words, job->woven.code.count,
                              arena, &patched, &error))
        return ht_must(ht_arena_strdup(arena, error.message));
    return ht_hazards_check(&job->program, &job->indirect, &patched, &job->woven, arena);
}

static const char *build_module(const ht_patch_job *job, ht_arena *arena, ht_twin *twin) {
    if (!ht_edit_is_safe(&job->cubin))
        return "the sections of its cubin overlap";
    ht_edit edit = ht_edit_copy(&job->cubin, arena);
    ht_relocate(&edit, job->kernel, &job->woven);
    ht_parameters_extend(&edit, job->kernel, twin);
    const char *obstacle = ht_state_share(&edit, job->kernel, &job->program, &job->woven, twin);
    twin->cubin = edit.bytes;
    twin->cubin_size = edit.size;
    return obstacle;
}

bool ht_patch_kernel(const void *cubin, size_t size, const char *name,
                     const ht_patch_options *options, ht_arena *arena, ht_twin *twin,
                     ht_error *error) {
    ht_patch_job job;
    if (!ht_patch_weave(cubin, size, name, options, arena, &job, twin, error))
        return false;
    const char *hazard = twin->refusal ? NULL : ht_patch_check(&job, options, arena);
    if (hazard)
        twin->refusal = ht_must(ht_arena_printf(
            arena, "its patch failed the hazard check, which is a bug in hopper-trace: %s",
            hazard));
    if (!twin->refusal)
        twin->refusal = build_module(&job, arena, twin);
    if (twin->refusal)
        *twin = (ht_twin){.kernel = twin->kernel, .refusal = twin->refusal, .detail = twin->detail};
    return true;
}
