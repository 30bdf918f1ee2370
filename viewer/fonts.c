#include "fonts.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"

enum {
    FAMILIES = 5,
    CACHED_GLYPHS = 512,
    GLYPHS_PER_RUN = 128
};

static const char *const families[2][FAMILIES] = {
    {"Inter", "DejaVu Sans", "Noto Sans CJK SC", "Droid Sans Fallback", "sans-serif"},
    {"DejaVu Sans Mono", "DejaVu Sans", "Noto Sans CJK SC", "Droid Sans Fallback", "monospace"},
};

typedef struct glyph {
    uint32_t character;
    cairo_scaled_font_t *face;
    unsigned long index;
    double advance;
} glyph;

struct ht_fonts {
    double scale;
    cairo_scaled_font_t *faces[HT_FONT_COUNT][FAMILIES];
    glyph glyphs[HT_FONT_COUNT][CACHED_GLYPHS];
};

ht_fonts *ht_fonts_new(double scale) {
    ht_fonts *fonts = ht_must(calloc(1, sizeof *fonts));
    fonts->scale = scale;
    return fonts;
}

void ht_fonts_free(ht_fonts *fonts) {
    for (int font = 0; font < HT_FONT_COUNT; font++)
        for (int family = 0; family < FAMILIES; family++)
            cairo_scaled_font_destroy(fonts->faces[font][family]);
    free(fonts);
}

static cairo_scaled_font_t *face_of(ht_fonts *fonts, ht_font font, int family) {
    if (fonts->faces[font][family])
        return fonts->faces[font][family];
    const ht_font_style *style = &ht_font_styles[font];
    cairo_font_face_t *face =
        cairo_toy_font_face_create(families[style->monospace][family], CAIRO_FONT_SLANT_NORMAL,
                                   style->bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_matrix_t size, identity;
    cairo_matrix_init_scale(&size, style->size * fonts->scale, style->size * fonts->scale);
    cairo_matrix_init_identity(&identity);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY); // saved pictures get scaled
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_ON);
    fonts->faces[font][family] = cairo_scaled_font_create(face, &size, &identity, options);
    cairo_font_options_destroy(options);
    cairo_font_face_destroy(face);
    return fonts->faces[font][family];
}

static int encode_utf8(uint32_t character, char out[4]) {
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    int length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (int i = length - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 0x3f));
    out[0] = (char)(leads[length] | character);
    return length;
}

static glyph glyph_in(cairo_scaled_font_t *face, uint32_t character) {
    char utf8[4];
    int length = encode_utf8(character, utf8), count = 0;
    cairo_glyph_t *shaped = NULL;
    glyph found = {.character = character, .face = face};
    if (cairo_scaled_font_text_to_glyphs(face, 0, 0, utf8, length, &shaped, &count, NULL, NULL,
                                         NULL) == CAIRO_STATUS_SUCCESS &&
        count > 0) {
        cairo_text_extents_t extents;
        cairo_scaled_font_glyph_extents(face, shaped, 1, &extents);
        found.index = shaped->index;
        found.advance = extents.x_advance;
    }
    cairo_glyph_free(shaped);
    return found;
}

static const glyph *glyph_of(ht_fonts *fonts, ht_font font, uint32_t character) {
    // ASCII keeps the first places to itself.
    uint32_t place = character < 128 ? character : 128 + character % (CACHED_GLYPHS - 128);
    glyph *cached = &fonts->glyphs[font][place];
    if (cached->character == character)
        return cached;
    cached->index = 0;
    for (int family = 0; family < FAMILIES && !cached->index; family++)
        *cached = glyph_in(face_of(fonts, font, family), character);
    return cached;
}

double ht_fonts_advance(ht_fonts *fonts, ht_font font, uint32_t character) {
    return glyph_of(fonts, font, character)->advance;
}

static void show_run(cairo_t *cairo, cairo_scaled_font_t *face, const cairo_glyph_t *run,
                     int count) {
    if (count == 0 || cairo_scaled_font_status(face) != CAIRO_STATUS_SUCCESS)
        return;
    cairo_set_scaled_font(cairo, face);
    cairo_show_glyphs(cairo, run, count);
}

void ht_fonts_show(ht_fonts *fonts, cairo_t *cairo, ht_font font, ht_xy at, const char *text) {
    cairo_glyph_t run[GLYPHS_PER_RUN];
    cairo_scaled_font_t *face = NULL;
    int count = 0;
    while (*text) {
        const glyph *next = glyph_of(fonts, font, ht_utf8_next(&text));
        if (next->face != face || count == GLYPHS_PER_RUN) {
            show_run(cairo, face, run, count);
            face = next->face;
            count = 0;
        }
        run[count++] = (cairo_glyph_t){next->index, round(at.x), round(at.y)};
        at.x += next->advance;
    }
    show_run(cairo, face, run, count);
}
