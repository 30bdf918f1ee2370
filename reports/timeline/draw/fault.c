#include "timeline/draw/fault.h"

enum {
    MOST_STUCK = 8
};

static void draw_words(ht_canvas *canvas, ht_box *room, ht_ink ink, const char *text) {
    if (!text || !*text)
        return;
    ht_cut_top(room, 4);
    ht_draw_paragraph(canvas, room, ht_type_in(canvas, HT_FONT_BODY, ink, HT_ALIGN_LEFT), text);
}

void ht_draw_fault(ht_canvas *canvas, ht_box *room, const ht_fault *fault) {
    ht_arena arena = {0};
    const ht_site *site = fault->cause_site ? fault->cause_site : fault->site;
    const char *source = site ? ht_site_source(fault->launch->kernel, site, &arena) : NULL;
    ht_box line = ht_cut_top(room, 24);
    ht_type type = ht_type_in(canvas, HT_FONT_STRONG, HT_INK_ALARM, HT_ALIGN_LEFT);
    ht_cut_left(&line, ht_draw_text(canvas, line, type, ht_fault_kind_label(fault->kind)) + 12);
    if (source)
        ht_draw_text(canvas, line, ht_type_in(canvas, HT_FONT_CODE, HT_INK_ACCENT, HT_ALIGN_LEFT),
                     source);
    ht_arena_free(&arena);

    draw_words(canvas, room, HT_INK_TEXT, fault->explanation);
    draw_words(canvas, room, HT_INK_TEXT, fault->advice);
    for (uint32_t i = 0; i < HT_MIN(fault->stuck_count, (uint32_t)MOST_STUCK); i++)
        draw_words(canvas, room, HT_INK_MUTED, fault->stuck[i].text);
    if (fault->stuck_count > MOST_STUCK)
        draw_words(canvas, room, HT_INK_MUTED, "More warps wait because of these.");
    draw_words(canvas, room, HT_INK_MUTED, fault->extent);
    ht_cut_top(room, 8);
}
