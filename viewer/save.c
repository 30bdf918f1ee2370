#include "save.h"

#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bytes.h"
#include "command/destination.h"
#include "command/own_files.h"
#include "frame.h"
#include "pixels.h"
#include "render/svg_canvas.h"
#include "tabs.h"

enum {
    MOST_TRIES = 12
};

static double paint_window(ht_canvas *canvas, void *context) {
    ht_viewer *viewer = context;
    ht_draw_window(viewer, canvas);
    return viewer->height;
}

static bool encode_svg(ht_viewer *viewer, FILE *out, ht_error *error) {
    char title[512];
    ht_viewer_title(viewer, title, sizeof title);
    return ht_svg_paint(out, title, viewer->width, viewer->theme, paint_window, viewer, error);
}

static cairo_status_t append_bytes(void *png, const unsigned char *bytes, unsigned size) {
    ht_buffer_append(png, bytes, size);
    return ((ht_buffer *)png)->failed ? CAIRO_STATUS_NO_MEMORY : CAIRO_STATUS_SUCCESS;
}

// Puts a comment, with its length and its CRC, before the chunk that ends every PNG.
static void write_signed(FILE *out, const ht_buffer *png) {
    static const char comment[] = "\0\0\0\x20"
                                  "tEXtComment\0" HT_SIGNATURE "\xfb\x93\xc7\x78";
    const size_t end_bytes = 12;
    fwrite(png->data, 1, png->size - end_bytes, out);
    fwrite(comment, 1, sizeof comment - 1, out);
    fwrite(png->data + png->size - end_bytes, 1, end_bytes, out);
}

static bool encode_png(ht_viewer *viewer, FILE *out, ht_error *error) {
    ht_pixels *pixels = ht_pixels_new((int)lround(viewer->width * viewer->scale),
                                      (int)lround(viewer->height * viewer->scale), viewer->scale);
    ht_draw_window(viewer, &pixels->canvas);
    cairo_surface_mark_dirty(pixels->surface);
    ht_buffer png = {0};
    cairo_status_t status = cairo_surface_write_to_png_stream(pixels->surface, append_bytes, &png);
    if (status == CAIRO_STATUS_SUCCESS)
        write_signed(out, &png);
    ht_buffer_free(&png);
    ht_pixels_free(pixels);
    return status == CAIRO_STATUS_SUCCESS ||
           HT_FAIL(error, "cannot make the PNG: %s", cairo_status_to_string(status));
}

static bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && strcasecmp(text + length - ending_length, ending) == 0;
}

bool ht_save_picture(ht_viewer *viewer, const char *path) {
    ht_destination to;
    ht_error error;
    if (!ht_destination_open(&to, path, &error))
        return ht_viewer_fail(viewer, "%s", error.message);
    ht_xy pointer = viewer->pointer;
    viewer->pointer = HT_NOWHERE; // no tooltip in the picture
    bool saved = (ends_with(path, ".svg") ? encode_svg : encode_png)(viewer, to.out, &error);
    viewer->pointer = pointer;
    if (!ht_destination_close(&to, saved, &error))
        return ht_viewer_fail(viewer, "%s", error.message);
    ht_viewer_say(viewer, "Saved %s", path);
    return true;
}

static double hidden_height(const ht_viewer *viewer) {
    double hidden =
        viewer->table.box.h > 0 ? viewer->table.content_height - viewer->table.box.h : 0;
    for (const ht_pane *pane = viewer->document->panes;
         pane < viewer->document->panes + HT_PANE_COUNT; pane++)
        if (pane->chart.rows)
            hidden = fmax(hidden, pane->chart.content_height - pane->chart.box.h);
    return ceil(hidden - 0.5);
}

// As a window would look that is tall enough for nothing but the side panel to scroll. Parts share
// the height, so it takes some tries to find.
static bool save_all_rows(ht_viewer *viewer, const char *path) {
    double height = viewer->height, table_offset = viewer->table.offset, scrolls[HT_PANE_COUNT];
    ht_pane *panes = viewer->document->panes;
    for (int i = 0; i < HT_PANE_COUNT; i++)
        scrolls[i] = panes[i].chart.scroll;
    ht_pixels *trial = ht_pixels_new(1, 1, viewer->scale);
    for (int tries = 0; tries < MOST_TRIES && hidden_height(viewer) > 0; tries++) {
        viewer->height = fmin(viewer->height + hidden_height(viewer) + tries * tries,
                              HT_MOST_PIXELS_ACROSS / viewer->scale);
        ht_draw_window(viewer, &trial->canvas);
    }
    ht_pixels_free(trial);
    bool saved = ht_save_picture(viewer, path);
    viewer->height = height;
    viewer->table.offset = table_offset;
    for (int i = 0; i < HT_PANE_COUNT; i++)
        panes[i].chart.scroll = scrolls[i];
    return saved;
}

bool ht_save_beside_trace(ht_viewer *viewer, const char *extension) {
    ht_arena arena = {0};
    const char *trace = viewer->document->path, *path;
    const char *directory = dirname(ht_must(ht_arena_strdup(&arena, trace)));
    char *stem = basename(ht_must(ht_arena_strdup(&arena, trace)));
    if (ends_with(stem, ".htrace"))
        *strrchr(stem, '.') = 0;
    if (access(directory, W_OK) != 0)
        directory = ".";
    unsigned number = 1;
    do
        path = ht_must(ht_arena_printf(&arena, "%s/%s-%s-%u.%s", directory, stem,
                                       ht_tab_views[viewer->tab]->name, number++, extension));
    while (access(path, F_OK) == 0);
    bool saved =
        strcmp(extension, "png") == 0 ? save_all_rows(viewer, path) : ht_save_picture(viewer, path);
    ht_arena_free(&arena);
    return saved;
}
