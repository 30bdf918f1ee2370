#include "patch/sketch.h"

#include <stdlib.h>
#include <string.h>

#include "cubin/opcodes.h"

bool sketch_program(const char *text, ht_arena *arena, ht_program *program) {
    *program = (ht_program){0};
    char *rest = ht_must(ht_arena_strdup(arena, text));
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        ht_instruction *instruction = HT_PUSH(arena, program->code, program->count);
        const char *arrow = strstr(line, "-> ");
        instruction->word = ht_sass_branch();
        ht_instruction_parse(line, arena, instruction);
        if (arrow)
            ht_sass_set_displacement(
                &instruction->word, instruction->opcode.target,
                ((int16_t)strtol(arrow + 3, NULL, 10) - (int64_t)program->count) *
                    HT_INSTRUCTION_BYTES);
    }
    return program->count && !ht_program_connect(program, &(ht_indirect_flow){0}, arena).kind;
}
