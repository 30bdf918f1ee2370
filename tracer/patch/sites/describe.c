#include "patch/sites/describe.h"

#include "format/sources.h"
#include "patch/sites/blocks.h"

enum {
    RESERVED_SHARED_BYTES = 1024, // the system's, counted in the section's size
};

static uint32_t function_value(const ht_cubin *cubin, const ht_symbol *symbol, uint8_t id) {
    ht_attribute attribute;
    return ht_function_attribute(cubin, symbol, id, &attribute) ? ht_attribute_word(&attribute, 1)
                                                                : 0;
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
    for (uint32_t i = 0; i < places->count; i++)
        kernel.sites[i] = places->items[i].site;
    for (uint32_t i = 0; i < program->file_count; i++)
        kernel.files[i].path = program->files[i];
    ht_blocks_describe(program, places, &kernel, arena);
    ht_sources_quote(&kernel, arena);
    return kernel;
}
