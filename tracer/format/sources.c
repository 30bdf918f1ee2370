#include "format/sources.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

enum {
    CONTEXT_LINES = 4,
    MAX_LINE_BYTES = 400,
    MAX_SOURCE_BYTES = 16 << 20,
};

typedef struct stretch {
    uint32_t first, last;
} stretch;

typedef struct wanted_lines {
    stretch *items;
    uint32_t count;
} wanted_lines;

// Lines inside a library's inlined functions are only ever shown alone.
static void want_chain(wanted_lines *by_file, const ht_frame *frames, uint32_t count,
                       const ht_frame *first_in_context, ht_arena *arena) {
    for (const ht_frame *frame = frames; frame < frames + count; frame++) {
        uint32_t context = frame >= first_in_context ? CONTEXT_LINES : 0;
        wanted_lines *wanted = &by_file[frame->file];
        if (frame->line)
            *HT_PUSH(arena, wanted->items, wanted->count) =
                (stretch){frame->line - HT_MIN(frame->line, context), frame->line + context};
    }
}

static wanted_lines *find_wanted(const ht_kernel *kernel, ht_arena *arena) {
    wanted_lines *by_file = HT_NEW(arena, wanted_lines, kernel->file_count);
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++)
        want_chain(by_file, site->frames, site->frame_count, site->frames, arena);
    for (uint32_t i = 0; i < kernel->block_count; i++) {
        const ht_block *block = &kernel->blocks[i];
        for (const ht_work *work = block->work; work < block->work + block->work_count; work++)
            want_chain(by_file, work->frames, work->frame_count,
                       ht_user_frame(kernel, work->frames, work->frame_count), arena);
    }
    return by_file;
}

static int by_first(const void *left, const void *right) {
    const stretch *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static bool is_source(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size <= MAX_SOURCE_BYTES;
}

static void quote(ht_source_file *file, const char *path, wanted_lines wanted, ht_arena *arena) {
    ht_buffer text = {0};
    if (wanted.count && is_source(path) && ht_file_read(path, &text, NULL)) {
        qsort(wanted.items, wanted.count, sizeof *wanted.items, by_first);
        const char *line = (const char *)text.data;
        for (uint32_t number = 1, next = 0, last = 0; *line; number++) {
            for (; next < wanted.count && wanted.items[next].first <= number; next++)
                last = HT_MAX(last, wanted.items[next].last);
            size_t shown = strcspn(line, "\r\n"), length = strcspn(line, "\n");
            if (number <= last)
                *HT_PUSH(arena, file->lines, file->line_count) = (ht_source_line){
                    number, ht_must(ht_arena_strndup(arena, line, HT_MIN(shown, MAX_LINE_BYTES)))};
            line += length + (line[length] == '\n');
        }
    }
    ht_buffer_free(&text);
}

void ht_sources_quote(ht_kernel *kernel, ht_arena *arena) {
    ht_arena scratch = {0};
    const wanted_lines *wanted = find_wanted(kernel, &scratch);
    for (uint32_t i = 0; i < kernel->file_count; i++)
        quote(&kernel->files[i], kernel->files[i].path, wanted[i], arena);
    ht_arena_free(&scratch);
}

// A trace must not lead its reader out of the directory that they named.
static bool stays_inside(const char *path) {
    for (const char *part = path; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length == 2 && !strncmp(part, "..", length))
            return false;
        part += length;
    }
    return true;
}

static const char *locate(const char *path, const char *directory, ht_arena *arena) {
    for (const char *end = path; *(end += strspn(end, "/")); end += strcspn(end, "/")) {
        const char *found = ht_must(ht_arena_printf(arena, "%s/%s", directory, end));
        if (stays_inside(end) && is_source(found))
            return found;
    }
    return NULL;
}

void ht_sources_find(ht_kernel *kernel, const char *directory, ht_arena *arena) {
    ht_arena scratch = {0};
    const wanted_lines *wanted = NULL;
    for (uint32_t i = 0; i < kernel->file_count; i++) {
        ht_source_file *file = &kernel->files[i];
        const char *path = file->line_count || strlen(file->path) >= PATH_MAX
                               ? NULL
                               : locate(file->path, directory, &scratch);
        if (!path)
            continue;
        wanted = wanted ? wanted : find_wanted(kernel, &scratch);
        file->lines = NULL;
        quote(file, path, wanted[i], arena);
    }
    ht_arena_free(&scratch);
}
