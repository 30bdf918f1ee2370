// A finding's lines as annotated source: in the order of their files, among their neighbours.
#ifndef HT_PANELS_ANNOTATION_H
#define HT_PANELS_ANNOTATION_H

#include "diagnose/analysis.h"
#include "panels/voice.h"

typedef struct ht_annotated_share {
    double fraction;  // of the finding
    const char *text; // "62%", after a "~" if it is estimated
    bool measured;
} ht_annotated_share;

typedef struct ht_inlined_row {
    ht_annotated_share share;
    uint32_t depth; // from 0
    const char *source;
    const char *text; // or NULL
} ht_inlined_row;

typedef struct ht_annotated_row {
    uint32_t number;
    const char *text; // less the indentation that its file's rows share; empty if it is not known
    bool follows_gap;
    // The rest is for a line of the finding. Its neighbours have no `share.text`.
    ht_annotated_share share;
    const char *note; // "special functions, 192 instructions"
    ht_inlined_row *inlined;
    uint32_t inlined_count;
    const ht_line_sass *sass;
    uint32_t sass_count;
    const char *sass_note; // "and 1,200 more", or NULL
} ht_annotated_row;

typedef struct ht_annotated_file {
    const char *name, *path;
    const char *note; // that its text is missing, or NULL
    ht_annotated_row *rows;
    uint32_t row_count;
} ht_annotated_file;

typedef struct ht_annotation {
    const char *title, *note;
    ht_annotated_file *files; // the one with the largest line first; none if there is no line
    uint32_t file_count;
} ht_annotation;

ht_annotation ht_annotation_of(ht_voice voice, const ht_kernel *kernel, const ht_finding *finding);

#endif
