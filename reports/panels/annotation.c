#include "panels/annotation.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_LINES = 10,
    CONTEXT_LINES = 1,
    MOST_DEPTH = 3,
    MOST_SASS = 256,
    TAB_WIDTH = 4,
};

static const double SMALLEST_PCT = 2, SMALLEST_INLINED_PCT = 4, NEARLY_ALL = 0.9;

static ht_annotated_share share_of(ht_voice voice, const ht_line *line) {
    return (ht_annotated_share){
        line->share_pct / 100,
        HT_WORDS(voice, "%s%.0f%%", line->measured ? "" : "~", line->share_pct), line->measured};
}

// Below the first call, a line that only hands all of its time on to one other says nothing new.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_DEPTH
static void add_inlined(ht_voice voice, ht_annotated_row *row, uint32_t file, const ht_line *caller,
                        uint32_t depth) {
    while (depth && caller->inlined_count &&
           caller->inlined->share_pct >= NEARLY_ALL * caller->share_pct)
        caller = caller->inlined;
    for (uint32_t i = 0; depth < MOST_DEPTH && i < caller->inlined_count; i++) {
        const ht_line *line = &caller->inlined[i];
        if (line->share_pct < SMALLEST_INLINED_PCT)
            break;
        const char *source =
            line->frame.file == file ? HT_WORDS(voice, "line %u", line->frame.line) : line->source;
        *HT_PUSH(voice.arena, row->inlined, row->inlined_count) =
            (ht_inlined_row){share_of(voice, line), depth, source, line->text};
        add_inlined(voice, row, file, line, depth + 1);
    }
}

static void annotate(ht_voice voice, ht_annotated_row *row, const ht_line *line) {
    row->share = share_of(voice, line);
    row->sass = line->sass;
    row->sass_count = HT_MIN(line->sass_count, (uint32_t)MOST_SASS);
    if (row->sass_count < line->sass_count)
        row->sass_note = HT_WORDS(voice, "and %s more",
                                  ht_figure_count(line->sass_count - row->sass_count).text);
    const char *size = line->sass_count ? HT_WORDS(voice, "%s instruction%s",
                                                   ht_figure_count(line->sass_count).text,
                                                   ht_plural(line->sass_count))
                                        : NULL;
    const char *limit = ht_because_label(line->because);
    row->note = limit && size ? HT_WORDS(voice, "%s, %s", limit, size) : limit ? limit : size;
    if (line->inlined_count && !line->inlined->measured) // or else it is a site's own wrapper
        add_inlined(voice, row, line->frame.file, line, 0);
}

static const char *text_at(const ht_source_file *file, uint64_t number) {
    for (uint32_t i = 0; i < file->line_count; i++)
        if (file->lines[i].number == number)
            return file->lines[i].text;
    return NULL;
}

static bool is_code(const char *text) {
    return text && *text != '#' && text[strspn(text, " \t")];
}

static int indent_of(const char *text) {
    int columns = 0;
    for (; *text == ' ' || *text == '\t'; text++)
        columns += *text == '\t' ? TAB_WIDTH : 1;
    return columns;
}

// The panel is narrow, so each level keeps half of its indentation.
static void reindent(ht_voice voice, ht_annotated_file *file) {
    int shared = INT32_MAX;
    for (uint32_t i = 0; i < file->row_count; i++)
        if (is_code(file->rows[i].text))
            shared = HT_MIN(shared, indent_of(file->rows[i].text));
    for (uint32_t i = 0; i < file->row_count; i++) {
        const char *text = file->rows[i].text;
        file->rows[i].text = HT_WORDS(voice, "%*s%s", HT_MAX(indent_of(text) - shared, 0) / 2, "",
                                      text + strspn(text, " \t"));
    }
}

static ht_annotated_row *add_row(ht_voice voice, ht_annotated_file *file, uint64_t number,
                                 const char *text) {
    bool follows_gap = file->row_count && file->rows[file->row_count - 1].number + 1ULL != number;
    ht_annotated_row *row = HT_PUSH(voice.arena, file->rows, file->row_count);
    *row = (ht_annotated_row){(uint32_t)number, text ? text : "", .follows_gap = follows_gap};
    return row;
}

static void add_neighbours(ht_voice voice, ht_annotated_file *file, const ht_source_file *source,
                           uint64_t first, uint64_t end) {
    if (file->row_count)
        first = HT_MAX(first, file->rows[file->row_count - 1].number + 1ULL);
    for (uint64_t number = first; number < end; number++)
        if (text_at(source, number))
            add_row(voice, file, number, text_at(source, number));
}

static int by_number(const void *left, const void *right) {
    const ht_line *a = left, *b = right;
    return (a->frame.line > b->frame.line) - (a->frame.line < b->frame.line);
}

static ht_annotated_file annotate_file(ht_voice voice, const ht_source_file *source, ht_line *lines,
                                       uint32_t count) {
    const char *slash = strrchr(source->path, '/');
    ht_annotated_file file = {slash ? slash + 1 : source->path, .path = source->path};
    if (!source->line_count)
        file.note = "Use --source-dir: the file was not there when the trace was recorded.";
    qsort(lines, count, sizeof *lines, by_number);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t number = lines[i].frame.line, end = number + 1 + CONTEXT_LINES;
        add_neighbours(voice, &file, source, number - HT_MIN(number, (uint64_t)CONTEXT_LINES),
                       number);
        annotate(voice, add_row(voice, &file, number, text_at(source, number)), &lines[i]);
        add_neighbours(voice, &file, source, number + 1,
                       i + 1 < count ? HT_MIN(end, (uint64_t)lines[i + 1].frame.line) : end);
    }
    reindent(voice, &file);
    return file;
}

ht_annotation ht_annotation_of(ht_voice voice, const ht_kernel *kernel, const ht_finding *finding) {
    const ht_line *lines = finding->lines.items;
    ht_annotation annotation = {
        .title = HT_WORDS(voice, "%s: by line",
                          ht_voice_capitalized(voice, ht_use_label(finding->cause)))};
    uint32_t count = 0;
    double shown = 0;
    while (count < finding->lines.count && count < MOST_LINES &&
           lines[count].share_pct >= SMALLEST_PCT)
        shown += lines[count++].share_pct;
    bool placed[MOST_LINES] = {0};
    for (uint32_t i = 0; i < count; i++) {
        ht_line in_file[MOST_LINES];
        uint32_t found = 0;
        for (uint32_t other = i; other < count; other++)
            if (!placed[other] && lines[other].frame.file == lines[i].frame.file) {
                in_file[found++] = lines[other];
                placed[other] = true;
            }
        if (found)
            *HT_PUSH(voice.arena, annotation.files, annotation.file_count) =
                annotate_file(voice, &kernel->files[lines[i].frame.file], in_file, found);
    }
    annotation.note = HT_WORDS(voice,
                               "These lines are %.0f%% of the finding. A share with ~ is estimated "
                               "from the instructions; the others are measured.",
                               shown);
    return annotation;
}
