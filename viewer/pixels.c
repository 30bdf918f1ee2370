#include "pixels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "fonts.h"

enum {
    HATCH_PITCH = 6,
    DASH = 3,
    DASH_PITCH = 5
};

static int device(const ht_pixels *pixels, double coordinate) {
    return (int)lround(fmin(fmax(coordinate * pixels->canvas.density, -1e6), 1e6));
}

static ht_area area_of(const ht_pixels *pixels, ht_box box) {
    return (ht_area){device(pixels, box.x), device(pixels, box.y), device(pixels, box.x + box.w),
                     device(pixels, box.y + box.h)};
}

static ht_area overlap(ht_area a, ht_area b) {
    ht_area both = {HT_MAX(a.left, b.left), HT_MAX(a.top, b.top), HT_MIN(a.right, b.right),
                    HT_MIN(a.bottom, b.bottom)};
    return both.left < both.right && both.top < both.bottom ? both : (ht_area){0};
}

static uint32_t *line_of(const ht_pixels *pixels, int y) {
    return pixels->data + (size_t)y * (size_t)pixels->width;
}

// `amount` is in 256ths.
static uint32_t mix(uint32_t from, uint32_t to, uint32_t amount) {
    uint32_t red_blue = (from & 0xff00ff) * (256 - amount) + (to & 0xff00ff) * amount;
    uint32_t green = (from & 0xff00) * (256 - amount) + (to & 0xff00) * amount;
    return (red_blue >> 8 & 0xff00ff) | (green >> 8 & 0xff00);
}

static void fill_area(ht_pixels *pixels, ht_area area, ht_color color, double opacity) {
    area = overlap(area, pixels->clip);
    uint32_t amount = (uint32_t)(opacity * 256);
    for (int y = area.top; y < area.bottom; y++) {
        uint32_t *line = line_of(pixels, y);
        if (amount >= 256)
            for (int x = area.left; x < area.right; x++)
                line[x] = color;
        else
            for (int x = area.left; x < area.right; x++)
                line[x] = mix(line[x], color, amount);
    }
}

// Readies cairo after direct writes.
static cairo_t *cairo_with(ht_pixels *pixels, ht_color color, double opacity) {
    cairo_surface_mark_dirty(pixels->surface);
    cairo_set_source_rgba(pixels->cairo, (color >> 16) / 255.0, (color >> 8 & 0xff) / 255.0,
                          (color & 0xff) / 255.0, opacity);
    return pixels->cairo;
}

static void fill(ht_canvas *canvas, ht_box box, ht_color color, double opacity, double radius) {
    ht_pixels *pixels = (ht_pixels *)canvas;
    ht_area area = area_of(pixels, box);
    if (radius <= 0) {
        fill_area(pixels, area, color, opacity);
        return;
    }
    cairo_t *cairo = cairo_with(pixels, color, opacity);
    double r = radius * canvas->density;
    cairo_arc(cairo, area.right - r, area.top + r, r, -M_PI_2, 0);
    cairo_arc(cairo, area.right - r, area.bottom - r, r, 0, M_PI_2);
    cairo_arc(cairo, area.left + r, area.bottom - r, r, M_PI_2, M_PI);
    cairo_arc(cairo, area.left + r, area.top + r, r, M_PI, 3 * M_PI_2);
    cairo_fill(cairo);
    cairo_surface_flush(pixels->surface);
}

static void trace_path(ht_pixels *pixels, const ht_xy *points, size_t count) {
    for (size_t i = 0; i < count; i++)
        cairo_line_to(pixels->cairo, points[i].x * pixels->canvas.density,
                      points[i].y * pixels->canvas.density);
}

static void stroke_level(ht_pixels *pixels, ht_xy from, ht_xy to, ht_pen pen) {
    int thickness = HT_MAX(device(pixels, pen.width), 1);
    double half = thickness / pixels->canvas.density / 2;
    ht_area area = {device(pixels, fmin(from.x, to.x) - half),
                    device(pixels, fmin(from.y, to.y) - half),
                    device(pixels, fmax(from.x, to.x) - half) + thickness,
                    device(pixels, fmax(from.y, to.y) - half) + thickness};
    if (!pen.dashed) {
        fill_area(pixels, area, pen.color, 1);
        return;
    }
    bool across = from.y == to.y;
    int dash = HT_MAX(device(pixels, DASH), 1), pitch = HT_MAX(device(pixels, DASH_PITCH), 2);
    ht_area shown = overlap(area, pixels->clip);
    for (int y = shown.top; y < shown.bottom; y++)
        for (int x = shown.left; x < shown.right; x++)
            if ((across ? x - area.left : y - area.top) % pitch < dash)
                line_of(pixels, y)[x] = pen.color;
}

static void stroke(ht_canvas *canvas, const ht_xy *points, size_t count, ht_pen pen) {
    ht_pixels *pixels = (ht_pixels *)canvas;
    for (const ht_xy *from = points; from + 1 < points + count; from++) {
        if (from[0].x == from[1].x || from[0].y == from[1].y) {
            stroke_level(pixels, from[0], from[1], pen);
            continue;
        }
        cairo_t *cairo = cairo_with(pixels, pen.color, 1);
        double dashes[] = {DASH * canvas->density, (DASH_PITCH - DASH) * canvas->density};
        cairo_set_dash(cairo, dashes, pen.dashed ? 2 : 0, 0);
        cairo_set_line_width(cairo, pen.width * canvas->density);
        trace_path(pixels, from, 2);
        cairo_stroke(cairo);
        cairo_surface_flush(pixels->surface);
    }
}

static void polygon(ht_canvas *canvas, const ht_xy *points, size_t count, ht_color color) {
    ht_pixels *pixels = (ht_pixels *)canvas;
    cairo_t *cairo = cairo_with(pixels, color, 1);
    trace_path(pixels, points, count);
    cairo_fill(cairo);
    cairo_surface_flush(pixels->surface);
}

static void text(ht_canvas *canvas, ht_xy at, ht_type type, const char *words) {
    ht_pixels *pixels = (ht_pixels *)canvas;
    double size = ht_font_styles[type.font].size * canvas->density, width = 0;
    at = (ht_xy){at.x * canvas->density, at.y * canvas->density};
    if (at.y + size < pixels->clip.top || at.y - size > pixels->clip.bottom)
        return;
    for (const char *next = words; type.align != HT_ALIGN_LEFT && *next;)
        width += ht_fonts_advance(pixels->fonts, type.font, ht_utf8_next(&next));
    at.x -= type.align == HT_ALIGN_CENTER ? width / 2 : width;
    ht_fonts_show(pixels->fonts, cairo_with(pixels, type.color, 1), type.font, at, words);
    cairo_surface_flush(pixels->surface);
}

static double advance(ht_canvas *canvas, ht_font font, uint32_t character) {
    return ht_fonts_advance(((ht_pixels *)canvas)->fonts, font, character) / canvas->density;
}

typedef struct hatching {
    int pitch, thickness;
    ht_color ground, stripe;
} hatching;

static hatching hatching_of(const ht_pixels *pixels) {
    ht_color ground = ht_paint_color(&pixels->canvas, HT_PAINT_MISSING);
    return (hatching){HT_MAX(device(pixels, HATCH_PITCH), 2), HT_MAX(device(pixels, 1), 1), ground,
                      mix(ground, ht_ink_color(&pixels->canvas, HT_INK_MUTED), 190)};
}

static ht_color hatch_at(const hatching *hatch, int x, int y) {
    return (x + y) % hatch->pitch < hatch->thickness ? hatch->stripe : hatch->ground;
}

static const float *shares_at(const ht_columns *columns, ht_area area, int x, size_t *column) {
    *column = (size_t)(x - area.left);
    if (columns->count != (size_t)(area.right - area.left))
        *column = *column * columns->count / (size_t)(area.right - area.left);
    return &columns->shares[*column * columns->paint_count];
}

// Fills columns [left, right), which all have these shares. Layers go from the top of the stack
// down, each over the last, so a pixel that two of them share gets its due of both.
static void stack_run(ht_pixels *pixels, ht_area area, ht_area run, const ht_columns *columns,
                      const float *shares, const hatching *hatch) {
    float total = 0, height = (float)(area.bottom - area.top);
    for (uint32_t i = 0; i < columns->paint_count; i++)
        total += shares[i];
    for (uint32_t i = columns->paint_count; i-- > 0; total -= shares[i]) {
        if (shares[i] <= 0)
            continue;
        float top = HT_MIN(total, 1.0F) * height + 0.002F;
        int whole = (int)top, bottom = (int)HT_MAX((total - shares[i]) * height - 0.002F, 0.0F);
        bool missing = columns->paints[i] == HT_PAINT_MISSING;
        ht_color color = ht_paint_color(&pixels->canvas, columns->paints[i]);
        int first = HT_MAX(area.bottom - 1 - whole, run.top),
            past = HT_MIN(area.bottom - bottom, run.bottom);
        for (int y = first; y < past; y++) {
            uint32_t amount =
                y == area.bottom - 1 - whole ? (uint32_t)((top - (float)whole) * 256) : 256;
            uint32_t *line = line_of(pixels, y);
            if (amount == 256 && !missing)
                for (int x = run.left; x < run.right; x++)
                    line[x] = color;
            else
                for (int x = run.left; x < run.right; x++)
                    line[x] = mix(line[x], missing ? hatch_at(hatch, x, y) : color, amount);
        }
    }
}

// How far to the right the column at x repeats.
static int end_of_run(const ht_columns *columns, ht_area area, int x, int limit) {
    size_t column;
    const float *shares = shares_at(columns, area, x, &column);
    for (x++; x < limit; x++) {
        const float *next = shares_at(columns, area, x, &column);
        for (uint32_t i = 0; i < columns->paint_count; i++)
            if (fabsf(next[i] - shares[i]) > 1e-4F)
                return x;
    }
    return limit;
}

static void stack(ht_canvas *canvas, ht_box box, const ht_columns *columns) {
    ht_pixels *pixels = (ht_pixels *)canvas;
    ht_area area = area_of(pixels, box), shown = overlap(area, pixels->clip), run = shown;
    hatching hatch = hatching_of(pixels);
    for (size_t column; run.left < shown.right; run.left = run.right) {
        run.right = end_of_run(columns, area, run.left, shown.right);
        stack_run(pixels, area, run, columns, shares_at(columns, area, run.left, &column), &hatch);
    }
}

static void blend(ht_canvas *canvas, ht_box box, const ht_columns *columns) {
    ht_pixels *pixels = (ht_pixels *)canvas;
    ht_area area = area_of(pixels, box), shown = overlap(area, pixels->clip);
    if (shown.top == shown.bottom)
        return;
    uint32_t *first = line_of(pixels, shown.top);
    size_t column;
    for (int x = shown.left; x < shown.right;) {
        int past = end_of_run(columns, area, x, shown.right);
        shares_at(columns, area, x, &column);
        for (ht_color color = ht_column_color(canvas, columns, column); x < past; x++)
            first[x] = color;
    }
    for (int y = shown.top + 1; y < shown.bottom; y++)
        memcpy(line_of(pixels, y) + shown.left, first + shown.left,
               (size_t)(shown.right - shown.left) * sizeof *first);

    if (columns->paints[columns->paint_count - 1] != HT_PAINT_MISSING)
        return;
    hatching hatch = hatching_of(pixels);
    for (int y = shown.top; y < shown.bottom; y++) {
        uint32_t *line = line_of(pixels, y);
        for (int stripe = shown.left - (shown.left + y) % hatch.pitch; stripe < shown.right;
             stripe += hatch.pitch) {
            for (int x = HT_MAX(stripe, shown.left);
                 x < HT_MIN(stripe + hatch.thickness, shown.right); x++) {
                shares_at(columns, area, x, &column);
                line[x] = mix(line[x], hatch.stripe,
                              (uint32_t)(HT_MIN(ht_column_missing(columns, column), 1.0F) * 256));
            }
        }
    }
}

static void clip(ht_canvas *canvas, const ht_box *box) {
    ht_pixels *pixels = (ht_pixels *)canvas;
    ht_area all = {0, 0, pixels->width, pixels->height};
    ht_area area = box ? overlap(area_of(pixels, *box), all) : all;
    pixels->clip = area;
    cairo_reset_clip(pixels->cairo);
    cairo_rectangle(pixels->cairo, area.left, area.top, area.right - area.left,
                    area.bottom - area.top);
    cairo_clip(pixels->cairo);
}

static const ht_canvas_ops pixel_ops = {fill, stroke, polygon, text, advance, stack, blend, clip};

ht_pixels *ht_pixels_new(int width, int height, double scale) {
    ht_pixels *pixels = ht_must(calloc(1, sizeof *pixels));
    pixels->canvas = (ht_canvas){.ops = &pixel_ops, .density = scale};
    pixels->width = HT_MIN(HT_MAX(width, 1), HT_MOST_PIXELS_ACROSS);
    pixels->height = HT_MIN(HT_MAX(height, 1), HT_MOST_PIXELS_ACROSS);
    pixels->data =
        ht_must(calloc((size_t)pixels->width * (size_t)pixels->height, sizeof *pixels->data));
    pixels->surface = cairo_image_surface_create_for_data(
        (unsigned char *)pixels->data, CAIRO_FORMAT_RGB24, pixels->width, pixels->height,
        pixels->width * (int)sizeof *pixels->data);
    pixels->cairo = cairo_create(pixels->surface);
    pixels->fonts = ht_fonts_new(scale);
    clip(&pixels->canvas, NULL);
    return pixels;
}

void ht_pixels_free(ht_pixels *pixels) {
    if (!pixels)
        return;
    cairo_destroy(pixels->cairo);
    cairo_surface_destroy(pixels->surface);
    ht_fonts_free(pixels->fonts);
    free(pixels->canvas.shares);
    free(pixels->data);
    free(pixels);
}
