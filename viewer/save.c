#include "save.h"

#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "frame.h"
#include "pixels.h"
#include "render/svg_canvas.h"
#include "tabs.h"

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

static cairo_status_t write_bytes(void *out, const unsigned char *bytes, unsigned size) {
    return fwrite(bytes, 1, size, out) == size ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

static bool encode_png(ht_viewer *viewer, FILE *out, ht_error *error) {
    ht_pixels *pixels = ht_pixels_new((int)lround(viewer->width * viewer->scale),
                                      (int)lround(viewer->height * viewer->scale), viewer->scale);
    ht_draw_window(viewer, &pixels->canvas);
    cairo_surface_mark_dirty(pixels->surface);
    cairo_status_t status = cairo_surface_write_to_png_stream(pixels->surface, write_bytes, out);
    ht_pixels_free(pixels);
    return status == CAIRO_STATUS_SUCCESS ||
           HT_FAIL(error, "cannot make the PNG: %s", cairo_status_to_string(status));
}

static bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && strcasecmp(text + length - ending_length, ending) == 0;
}

bool ht_save_picture(ht_viewer *viewer, const char *path) {
    char *bytes = NULL;
    size_t size = 0;
    ht_error error;
    FILE *out = ht_must(open_memstream(&bytes, &size));
    ht_xy pointer = viewer->pointer;
    viewer->pointer = HT_NOWHERE; // no tooltip in the picture
    bool saved =
        ends_with(path, ".svg") ? encode_svg(viewer, out, &error) : encode_png(viewer, out, &error);
    viewer->pointer = pointer;
    fclose(out);
    saved = saved && ht_file_replace(path, bytes, size, &error);
    free(bytes);
    if (!saved)
        return ht_viewer_fail(viewer, "%s", error.message);
    ht_viewer_say(viewer, "Saved %s", path);
    return true;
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
    bool saved = ht_save_picture(viewer, path);
    ht_arena_free(&arena);
    return saved;
}
