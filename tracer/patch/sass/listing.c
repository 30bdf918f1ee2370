// The lines that matter:
//
//     .section .text.NAME,"ax",@progbits
//     //## File "barrier.h", line 12 inlined at "gemm.cu", line 61
//     //## File "gemm.cu", line 61
//     /*0660*/   @P0 UTMALDG.2D [UR8], [UR4] ;
#include "patch/sass/listing.h"

#include <stdlib.h>
#include <string.h>

#include "cubin/opcodes.h"

enum {
    MAX_INSTRUCTIONS = 1 << 20,
};

typedef struct parser {
    ht_arena *arena;
    ht_program *program;
    uint32_t parsed;
    ht_frame *frames; // they hold until the next group of File lines
    uint32_t frame_count;
    bool frames_used;
} parser;

static const char *after(const char *line, const char *prefix) {
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

static uint32_t intern_file(parser *state, const char *path, size_t length) {
    ht_program *program = state->program;
    for (uint32_t i = 0; i < program->file_count; i++)
        if (strncmp(program->files[i], path, length) == 0 && !program->files[i][length])
            return i;
    *HT_PUSH(state->arena, program->files, program->file_count) =
        ht_must(ht_arena_strndup(state->arena, path, length));
    return program->file_count - 1;
}

static void parse_frame(parser *state, const char *path) {
    static const char SEPARATOR[] = "\", line ";
    const char *end = strstr(path, SEPARATOR);
    if (!end)
        return;
    if (state->frames_used) {
        state->frames = NULL;
        state->frame_count = 0;
        state->frames_used = false;
    }
    *HT_PUSH(state->arena, state->frames, state->frame_count) = (ht_frame){
        .file = intern_file(state, path, (size_t)(end - path)),
        .line = (uint32_t)strtoul(end + strlen(SEPARATOR), NULL, 10),
    };
}

static void parse_instruction(parser *state, const char *line) {
    char *end;
    unsigned long offset = strtoul(line, &end, 16);
    const char *text = after(end, "*/");
    if (!text || state->parsed == state->program->count ||
        offset != (unsigned long)state->parsed * HT_INSTRUCTION_BYTES)
        return;
    text += strspn(text, " \t");
    const char *remark = strstr(text, "(*\"");
    size_t length = remark ? (size_t)(remark - text) : strcspn(text, ";");
    while (length && text[length - 1] == ' ')
        length--;
    ht_instruction *instruction = &state->program->code[state->parsed++];
    ht_instruction_parse(ht_must(ht_arena_strndup(state->arena, text, length)), state->arena,
                         instruction);
    instruction->frames = state->frames;
    instruction->frame_count = state->frame_count;
    state->frames_used = true;
}

bool ht_listing_parse(const char *text, size_t text_size, const char *section, const uint8_t *code,
                      size_t code_size, ht_arena *arena, ht_program *program, ht_error *error) {
    size_t count = code_size / HT_INSTRUCTION_BYTES;
    if (!count || count > MAX_INSTRUCTIONS)
        return HT_FAIL(error, "the kernel has %zu instructions; the limit is %d", count,
                       MAX_INSTRUCTIONS);
    *program = (ht_program){.code = HT_NEW(arena, ht_instruction, count), .count = (uint32_t)count};
    parser state = {.arena = arena, .program = program};
    bool wanted = !section;
    char *copy = ht_must(strndup(text, text_size)), *rest = copy;
    for (const char *line, *tail; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        if (section && (tail = after(line, ".section\t")))
            wanted = (tail = after(tail, section)) && *tail == ',';
        else if (wanted && (tail = after(line, "//## File \"")))
            parse_frame(&state, tail);
        else if (wanted && (tail = after(line, "/*")))
            parse_instruction(&state, tail);
    }
    free(copy);
    if (state.parsed != count)
        return HT_FAIL(error, "nvdisasm listed %u of %zu instructions; try a newer nvdisasm",
                       state.parsed, count);
    for (size_t i = 0; i < count; i++)
        memcpy(&program->code[i].word, code + i * HT_INSTRUCTION_BYTES, sizeof(ht_sass));
    return true;
}
