#include "patch/sites/describe.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "patch/sites/blocks.h"

enum {
    CONTEXT_LINES = 4,
    MAX_LINE_BYTES = 400,
    MAX_SOURCE_BYTES = 16 << 20,
    RESERVED_SHARED_BYTES = 1024, // the system's, counted in the section's size
};

static uint32_t function_value(const ht_cubin *cubin, const ht_symbol *symbol, uint8_t id) {
    ht_attribute attribute;
    return ht_function_attribute(cubin, symbol, id, &attribute) ? ht_attribute_word(&attribute, 1)
                                                                : 0;
}

static bool is_near_site(const ht_indexes *site_lines, uint32_t number) {
    HT_EACH (line, *site_lines)
        if ((number > line ? number - line : line - number) <= CONTEXT_LINES)
            return true;
    return false;
}

// The trace is read on other machines, so it carries the lines that it will show.
static void quote_source(ht_source_file *file, const ht_indexes *site_lines, ht_arena *arena) {
    struct stat status;
    ht_buffer text = {0};
    if (site_lines->count && stat(file->path, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size <= MAX_SOURCE_BYTES && ht_file_read(file->path, &text, NULL)) {
        const char *line = (const char *)text.data;
        for (uint32_t number = 1; *line; number++) {
            size_t shown = strcspn(line, "\r\n"), length = strcspn(line, "\n");
            if (is_near_site(site_lines, number))
                *HT_PUSH(arena, file->lines, file->line_count) = (ht_source_line){
                    number, ht_must(ht_arena_strndup(arena, line, HT_MIN(shown, MAX_LINE_BYTES)))};
            line += length + (line[length] == '\n');
        }
    }
    ht_buffer_free(&text);
}

ht_kernel ht_describe_kernel(const ht_cubin *cubin, const ht_symbol *symbol,
                             const ht_program *program, ht_places *places, ht_arena *arena) {
    ht_kernel kernel = {
        .name = ht_must(ht_arena_strdup(arena, symbol->name)),
        .registers = function_value(cubin, symbol, HT_INFO_REGISTER_COUNT),
        .stack_bytes = function_value(cubin, symbol, HT_INFO_FRAME_SIZE),
        .sites = HT_NEW(arena, ht_site, places->count),
        .site_count = places->count,
        .files = HT_NEW(arena, ht_source_file, program->file_count),
        .file_count = program->file_count,
    };
    const ht_section *shared = ht_cubin_section(cubin, ".nv.shared.", symbol->name);
    if (shared && shared->header.sh_size > RESERVED_SHARED_BYTES)
        kernel.static_shared_bytes = (uint32_t)shared->header.sh_size - RESERVED_SHARED_BYTES;
    for (uint32_t i = 0; i < program->count; i++)
        kernel.spill_instructions += ht_is(&program->code[i], HT_LOCAL_ACCESS);
    ht_indexes *site_lines = HT_NEW(arena, ht_indexes, program->file_count);
    for (uint32_t i = 0; i < places->count; i++) {
        const ht_site *site = &places->items[i].site;
        kernel.sites[i] = *site;
        for (uint32_t frame = 0; frame < site->frame_count; frame++)
            ht_indexes_add(&site_lines[site->frames[frame].file], arena, site->frames[frame].line);
    }
    ht_blocks_describe(program, places, &kernel, arena);
    for (uint32_t i = 0; i < program->file_count; i++) {
        kernel.files[i].path = program->files[i];
        quote_source(&kernel.files[i], &site_lines[i], arena);
    }
    return kernel;
}
