#include "patch/warnings/checks.h"

#include "cubin/opcodes.h"
#include "format/limits.h"

static bool any_edge(const void *context, uint32_t from, uint32_t to) {
    (void)context, (void)from, (void)to;
    return true;
}

const uint32_t *ht_all_after(const ht_program *program, uint32_t start, ht_arena *arena) {
    return ht_program_search(program, (ht_indexes){&start, 1}, (ht_search){false, any_edge, NULL},
                             arena);
}

const uint32_t *ht_all_before(const ht_program *program, uint32_t start, ht_arena *arena) {
    return ht_program_search(program, (ht_indexes){&start, 1}, (ht_search){true, any_edge, NULL},
                             arena);
}

ht_code_place ht_place_of(const ht_program *program, uint32_t index) {
    const ht_instruction *instruction = &program->code[index];
    return (ht_code_place){index * HT_INSTRUCTION_BYTES, instruction->frames,
                           instruction->frame_count};
}

void ht_warn(ht_kernel *kernel, ht_warning warning, ht_arena *arena) {
    const ht_frame *line = ht_user_frame(kernel, warning.at.frames, warning.at.frame_count);
    for (uint32_t i = 0; i < kernel->warning_count; i++) {
        const ht_warning *given = &kernel->warnings[i];
        const ht_frame *other = ht_user_frame(kernel, given->at.frames, given->at.frame_count);
        if (given->kind == warning.kind &&
            (!line || (other && other->file == line->file && other->line == line->line)))
            return;
    }
    if (kernel->warning_count < HT_LIMIT_WARNINGS)
        *HT_PUSH(arena, kernel->warnings, kernel->warning_count) = warning;
}
