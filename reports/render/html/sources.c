#include "render/html/sources.h"

#include <stdlib.h>

#include "render/html/document.h"

enum {
    TAB_WIDTH = 4,
    CONTEXT_LINES = 4,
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

// The page shows a file's text only around its sites. An annotation brings its own.
static bool is_near_site(const ht_kernel *kernel, uint32_t file, uint32_t number) {
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++)
        for (const ht_frame *frame = site->frames; frame < site->frames + site->frame_count;
             frame++)
            if (frame->file == file && llabs((long long)frame->line - number) <= CONTEXT_LINES)
                return true;
    return false;
}

static void put_files(ht_json *json, const ht_kernel *kernel, ht_arena *arena) {
    ht_json_array(json, "files");
    for (uint32_t i = 0; i < kernel->file_count; i++) {
        const ht_source_file *file = &kernel->files[i];
        ht_json_object(json, NULL);
        ht_put_text(json, "path", file->path);
        ht_json_array(json, "lines");
        for (uint32_t j = 0; j < file->line_count; j++) {
            if (!is_near_site(kernel, i, file->lines[j].number))
                continue;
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

static void put_share(ht_json *json, ht_annotated_share share) {
    if (!share.text) {
        ht_json_null(json, "share");
        return;
    }
    ht_json_object(json, "share");
    ht_json_rounded(json, "fraction", share.fraction, 3);
    ht_json_string(json, "text", share.text);
    ht_json_bool(json, "measured", share.measured);
    ht_json_end(json);
}

static void put_row(ht_json *json, const ht_annotated_row *row) {
    ht_json_object(json, NULL);
    ht_json_uint(json, "number", row->number);
    ht_put_text(json, "text", row->text);
    ht_json_bool(json, "follows_gap", row->follows_gap);
    put_share(json, row->share);
    ht_put_text(json, "note", row->note);
    ht_json_array(json, "inlined");
    for (uint32_t i = 0; i < row->inlined_count; i++) {
        ht_json_object(json, NULL);
        put_share(json, row->inlined[i].share);
        ht_json_uint(json, "depth", row->inlined[i].depth);
        ht_put_text(json, "source", row->inlined[i].source);
        ht_put_text(json, "text", row->inlined[i].text);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_array(json, "sass");
    for (uint32_t i = 0; i < row->sass_count; i++) {
        ht_json_array(json, NULL);
        ht_json_uint(json, NULL, row->sass[i].offset);
        ht_put_text(json, NULL, row->sass[i].text);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_put_text(json, "sass_note", row->sass_note);
    ht_json_end(json);
}

void ht_put_annotation(ht_json *json, ht_annotation annotation) {
    if (!annotation.file_count) {
        ht_json_null(json, "annotation");
        return;
    }
    ht_json_object(json, "annotation");
    ht_put_text(json, "title", annotation.title);
    ht_put_text(json, "note", annotation.note);
    ht_json_array(json, "files");
    for (uint32_t i = 0; i < annotation.file_count; i++) {
        const ht_annotated_file *file = &annotation.files[i];
        ht_json_object(json, NULL);
        ht_put_text(json, "name", file->name);
        ht_put_text(json, "path", file->path);
        ht_put_text(json, "note", file->note);
        ht_json_array(json, "rows");
        for (uint32_t row = 0; row < file->row_count; row++)
            put_row(json, &file->rows[row]);
        ht_json_end(json);
        ht_json_end(json);
    }
    ht_json_end(json);
    ht_json_end(json);
}
