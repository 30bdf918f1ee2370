#include "render/text_style.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

enum {
    USUAL_WIDTH = 100,
    NARROWEST = 60,
    WIDEST = 140,
    LABEL_WIDTH = 12
};

ht_page ht_page_over(FILE *out) {
    ht_page page = {out, USUAL_WIDTH, "", "", "", "", "", 0, 0, {0}};
    if (!isatty(fileno(out)))
        return page;
    struct winsize size;
    if (!ioctl(fileno(out), TIOCGWINSZ, &size) && size.ws_col)
        page.width = HT_MIN(HT_MAX((int)size.ws_col, NARROWEST), WIDEST);
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    if ((refusal && *refusal) || (terminal && !strcmp(terminal, "dumb")))
        return page;
    page.bold = "\x1b[1m";
    page.dim = "\x1b[2m";
    page.good = "\x1b[1;32m";
    page.bad = "\x1b[1;31m";
    page.plain = "\x1b[0m";
    return page;
}

const char *ht_page_safe(ht_page *page, const char *text) {
    return ht_text_printable(text ? text : "", &page->arena);
}

int ht_page_text_width(const char *text) {
    int width = 0;
    for (; *text; width++)
        ht_utf8_next(&text);
    return width;
}

const char *ht_page_cell(ht_page *page, const char *text, int width) {
    const char *safe = ht_page_safe(page, text), *cut = safe;
    int length = ht_page_text_width(safe);
    if (length <= width)
        return ht_must(ht_arena_printf(&page->arena, "%s%*s", safe, width - length, ""));
    // Names of one family differ at their ends, so the middle goes.
    int head = width / 2, tail = width - 1 - head;
    for (int i = 0; i < head; i++)
        ht_utf8_next(&cut);
    const char *rest = cut;
    for (int i = head; i < length - tail; i++)
        ht_utf8_next(&rest);
    return ht_must(ht_arena_printf(&page->arena, "%.*s…%s", (int)(cut - safe), safe, rest));
}

void ht_page_label(ht_page *page, const char *label) {
    fprintf(page->out, "%s%-*s%s ", page->dim, LABEL_WIDTH, label, page->plain);
    page->column = page->indent = HT_MAX(ht_page_text_width(label), LABEL_WIDTH) + 1;
}

void ht_page_item(ht_page *page, const char *separator, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *safe = ht_page_safe(page, text);
    int width = ht_page_text_width(safe);
    if (page->column > page->indent) {
        bool fits = page->column + (int)strlen(separator) + width + 1 < page->width;
        page->column += fprintf(page->out, "%s%c", separator, fits ? ' ' : '\n');
        if (!fits)
            page->column = fprintf(page->out, "%*s", page->indent, "");
    }
    fputs(safe, page->out);
    page->column += width;
}

void ht_page_words(ht_page *page, const char *text) {
    for (size_t length; *(text += strspn(text, " ")); text += length) {
        length = strcspn(text, " ");
        ht_page_item(page, "", "%.*s", (int)length, text);
    }
}

void ht_page_end_line(ht_page *page) {
    fputc('\n', page->out);
    page->column = page->indent = 0;
}

void ht_page_sentence(ht_page *page, const char *label, const char *text) {
    if (!text)
        return;
    ht_page_label(page, label);
    ht_page_words(page, text);
    ht_page_end_line(page);
}
