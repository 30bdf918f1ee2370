// Colour and line wrapping for the text reports.
#ifndef HT_RENDER_TEXT_STYLE_H
#define HT_RENDER_TEXT_STYLE_H

#include <stdio.h>

#include "base/arena.h"

typedef struct ht_page {
    FILE *out;
    int width;
    // Escape codes, or empty strings when `out` is no terminal or NO_COLOR is set.
    const char *bold, *dim, *good, *bad, *plain;
    int column, indent; // of the line that ht_page_item is filling
    ht_arena arena;     // the caller frees it
} ht_page;

ht_page ht_page_over(FILE *out);

// Users' text, made safe to print.
const char *ht_page_safe(ht_page *page, const char *text);
// The same, cut or padded to a width.
const char *ht_page_cell(ht_page *page, const char *text, int width);
int ht_page_text_width(const char *text);

// A labelled line of items, which wraps under the first item. Items are made safe.
void ht_page_label(ht_page *page, const char *label);
void ht_page_item(ht_page *page, const char *separator, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Adds a sentence word by word.
void ht_page_words(ht_page *page, const char *text);
void ht_page_end_line(ht_page *page);
// A whole labelled line; nothing if `text` is NULL.
void ht_page_sentence(ht_page *page, const char *label, const char *text);

#endif
