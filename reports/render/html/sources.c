#include "render/html/sources.h"

#include "render/html/document.h"

enum {
    TAB_WIDTH = 4
};

static void put_sites(ht_json *json, const ht_kernel *kernel, ht_arena *arena) {
    ht_json_array(json, "sites");
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        const ht_frame *user = ht_site_user_frame(kernel, site);
        ht_json_object(json, NULL);
        ht_json_uint(json, "offset", site->offset);
        ht_put_text(json, "sass", site->sass);
        ht_put_text(json, "source", ht_site_source(kernel, site, arena));
        ht_put_index(json, "user_frame", user ? (uint32_t)(user - site->frames) : HT_NONE);
        ht_json_array(json, "frames");
        for (uint32_t i = 0; i < site->frame_count; i++) {
            ht_json_array(json, NULL);
            ht_json_uint(json, NULL, site->frames[i].file);
            ht_json_uint(json, NULL, site->frames[i].line);
            ht_json_end(json);
        }
        ht_json_end(json);
        ht_json_end(json);
    }
    ht_json_end(json);
}

static const char *expand_indent(const char *line, ht_arena *arena) {
    int tabs = 0;
    while (line[tabs] == '\t')
        tabs++;
    return ht_must(ht_arena_printf(arena, "%*s%s", tabs * TAB_WIDTH, "", line + tabs));
}

static void put_files(ht_json *json, const ht_kernel *kernel, ht_arena *arena) {
    ht_json_array(json, "files");
    for (uint32_t i = 0; i < kernel->file_count; i++) {
        const ht_source_file *file = &kernel->files[i];
        ht_json_object(json, NULL);
        ht_put_text(json, "path", file->path);
        ht_json_array(json, "lines");
        for (uint32_t j = 0; j < file->line_count; j++) {
            ht_json_array(json, NULL);
            ht_json_uint(json, NULL, file->lines[j].number);
            ht_put_text(json, NULL, expand_indent(file->lines[j].text, arena));
            ht_json_end(json);
        }
        ht_json_end(json);
        ht_json_end(json);
    }
    ht_json_end(json);
}

void ht_put_sources(ht_json *json, const ht_kernel *kernel) {
    ht_arena arena = {0};
    put_sites(json, kernel, &arena);
    put_files(json, kernel, &arena);
    ht_arena_free(&arena);
}
