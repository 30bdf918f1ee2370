// Fitting and wrapping text, on any canvas.
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/text.h"
#include "timeline/draw/canvas.h"

enum {
    LONGEST_TEXT = 2048,
    ELLIPSIS = 0x2026
};

const ht_font_style ht_font_styles[HT_FONT_COUNT] = {
    [HT_FONT_BODY] = {12, 18, false, false},  [HT_FONT_STRONG] = {12, 18, true, false},
    [HT_FONT_SMALL] = {11, 16, false, false}, [HT_FONT_HEADING] = {14, 22, true, false},
    [HT_FONT_TITLE] = {19, 28, true, false},  [HT_FONT_CODE] = {11, 16, false, true},
};

// XML and cairo both refuse these.
static bool is_noncharacter(uint32_t character) {
    return (character >= 0xfdd0 && character <= 0xfdef) || (character & 0xfffe) == 0xfffe;
}

static void make_printable(const char *text, char out[LONGEST_TEXT]) {
    size_t length = 0;
    for (; length < LONGEST_TEXT - 8 && text[length] >= ' ' && text[length] <= '~'; length++)
        out[length] = text[length];
    ht_arena arena = {0};
    const char *rest = text[length] ? ht_text_printable(text + length, &arena) : "";
    while (*rest && length < LONGEST_TEXT - 8) {
        const char *start = rest;
        bool replace = is_noncharacter(ht_utf8_next(&rest));
        size_t size = replace ? strlen("\uFFFD") : (size_t)(rest - start);
        memcpy(out + length, replace ? "\uFFFD" : start, size);
        length += size;
    }
    out[length] = 0;
    ht_arena_free(&arena);
}

// How many bytes of printable text fit in `room`, and their width.
static size_t fitting_bytes(ht_canvas *canvas, ht_font font, const char *text, double room,
                            double *width) {
    const char *fitted = text;
    *width = 0;
    for (const char *at = text; *at; fitted = at) {
        double advance = canvas->ops->advance(canvas, font, ht_utf8_next(&at));
        if (*width + advance > room + 0.01)
            break;
        *width += advance;
    }
    return (size_t)(fitted - text);
}

double ht_text_width(ht_canvas *canvas, ht_font font, const char *text) {
    char printable[LONGEST_TEXT];
    make_printable(text, printable);
    double width;
    fitting_bytes(canvas, font, printable, INFINITY, &width);
    return width;
}

double ht_draw_text(ht_canvas *canvas, ht_box box, ht_type type, const char *text) {
    if (box.h < ht_font_styles[type.font].size - 1 || !*text)
        return 0;
    char printable[LONGEST_TEXT];
    make_printable(text, printable);
    double width;
    if (printable[fitting_bytes(canvas, type.font, printable, box.w, &width)]) {
        double dots = canvas->ops->advance(canvas, type.font, ELLIPSIS);
        size_t length = fitting_bytes(canvas, type.font, printable, box.w - dots, &width);
        if (length == 0)
            return 0;
        memcpy(printable + length, "…", sizeof "…");
        width += dots;
    }
    double across = type.align == HT_ALIGN_LEFT ? 0 : type.align == HT_ALIGN_CENTER ? 0.5 : 1;
    ht_xy at = {box.x + box.w * across, box.y + box.h / 2 + ht_font_styles[type.font].size * 0.36};
    canvas->ops->text(canvas, at, type, printable);
    return width;
}

double ht_draw_textf(ht_canvas *canvas, ht_box box, ht_type type, const char *format, ...) {
    char text[LONGEST_TEXT];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return ht_draw_text(canvas, box, type, text);
}

// The bytes of the next line: whole words if any fit, and at least one character.
static size_t line_bytes(ht_canvas *canvas, ht_font font, const char *text, double room) {
    double width;
    size_t length = fitting_bytes(canvas, font, text, room, &width);
    if (!text[length])
        return length;
    for (size_t at = length; at > strspn(text, " "); at--)
        if (text[at] == ' ')
            return at;
    if (length)
        return length;
    const char *next = text;
    ht_utf8_next(&next);
    return (size_t)(next - text);
}

// With no `room` it only counts the lines.
static int wrap(ht_canvas *canvas, ht_box *room, double width, ht_type type, const char *text) {
    char printable[LONGEST_TEXT];
    make_printable(text, printable);
    int lines = 0;
    for (char *at = printable; *at; lines++) {
        char *past = at + line_bytes(canvas, type.font, at, width), kept = *past;
        *past = 0;
        if (room)
            ht_draw_text(canvas, ht_cut_top(room, ht_font_styles[type.font].line_height), type, at);
        *past = kept;
        at = past + strspn(past, " ");
    }
    return lines;
}

void ht_draw_paragraph(ht_canvas *canvas, ht_box *room, ht_type type, const char *text) {
    wrap(canvas, room, room->w, type, text);
}

double ht_paragraph_height(ht_canvas *canvas, double width, ht_font font, const char *text) {
    return wrap(canvas, NULL, width, (ht_type){.font = font}, text) *
           ht_font_styles[font].line_height;
}
