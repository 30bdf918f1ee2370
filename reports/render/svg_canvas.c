#include "render/svg_canvas.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    MOST_BYTES = 950000,
    RUNS_PER_DENSITY = 80
};

typedef struct svg_canvas {
    ht_canvas base;
    FILE *out;
    unsigned clip_count;
    bool clipping;
} svg_canvas;

static FILE *stream_of(ht_canvas *canvas) {
    return ((svg_canvas *)canvas)->out;
}

// For "%g", which then prints no more digits than a picture needs.
static double tenths(double value) {
    return round(value * 10) / 10 + 0.0;
}

static void write_escaped(FILE *out, const char *text) {
    while (*text) {
        const char *start = text;
        uint32_t character = ht_utf8_next(&text);
        if ((character & 0xfffe) == 0xfffe || character < ' ')
            character = HT_REPLACEMENT_CHARACTER; // XML has no way to write these
        if (character > '~' || strchr("<>&\"'", (int)character))
            fprintf(out, "&#%u;", character);
        else
            fputc(*start, out);
    }
}

static void write_box(FILE *out, ht_box box) {
    fprintf(out, "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\"", tenths(box.x), tenths(box.y),
            tenths(box.w), tenths(box.h));
}

static void write_points(FILE *out, const ht_xy *points, size_t count) {
    fputs("<path d=\"", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%c%g %g", i ? ' ' : 'M', tenths(points[i].x), tenths(points[i].y));
}

static void fill(ht_canvas *canvas, ht_box box, ht_color color, double opacity, double radius) {
    FILE *out = stream_of(canvas);
    write_box(out, box);
    if (radius > 0)
        fprintf(out, " rx=\"%g\"", radius);
    if (opacity < 1)
        fprintf(out, " opacity=\"%g\"", opacity);
    fprintf(out, " fill=\"#%06x\"/>\n", color);
}

static void stroke(ht_canvas *canvas, const ht_xy *points, size_t count, ht_pen pen) {
    FILE *out = stream_of(canvas);
    write_points(out, points, count);
    fprintf(out, "\" fill=\"none\" stroke=\"#%06x\"", pen.color);
    if (pen.width != 1)
        fprintf(out, " stroke-width=\"%g\"", pen.width);
    fputs(pen.dashed ? " stroke-dasharray=\"3 2\"/>\n" : "/>\n", out);
}

static void polygon(ht_canvas *canvas, const ht_xy *points, size_t count, ht_color color) {
    write_points(stream_of(canvas), points, count);
    fprintf(stream_of(canvas), "z\" fill=\"#%06x\"/>\n", color);
}

static void text(ht_canvas *canvas, ht_xy at, ht_type type, const char *words) {
    static const char *const anchors[] = {"", " text-anchor=\"middle\"", " text-anchor=\"end\""};
    const ht_font_style *font = &ht_font_styles[type.font];
    FILE *out = stream_of(canvas);
    fprintf(out, "<text x=\"%g\" y=\"%g\" font-size=\"%g\" fill=\"#%06x\"%s%s%s>", tenths(at.x),
            round(at.y), font->size, type.color, anchors[type.align],
            font->bold ? " font-weight=\"600\"" : "",
            font->monospace ? " xml:space=\"preserve\" font-family=\"'DejaVu Sans Mono', Menlo, "
                              "Consolas, monospace\""
                            : "");
    write_escaped(out, words);
    fputs("</text>\n", out);
}

// The reader's machine picks the font, so widths are estimates, on the generous side.
static double advance(ht_canvas *canvas, ht_font font, uint32_t character) {
    (void)canvas;
    const ht_font_style *style = &ht_font_styles[font];
    double ems = 0.59;
    if (character >= 0x2e80)
        ems = 1;
    else if (style->monospace || character > '~')
        ems = 0.61;
    else if (strchr(" ijl.,:;'!|I", (int)character))
        ems = 0.28;
    else if (strchr("frt()[]/-", (int)character))
        ems = 0.38;
    else if (strchr("mwMW%@", (int)character))
        ems = 0.9;
    else if (character < 'a')
        ems = character < 'A' ? 0.62 : 0.69;
    return ems * style->size * (style->bold ? 1.03 : 1);
}

// One outline per paint, from the bottom of the row up to its top edge. The paints below it in the
// stack are drawn later, over it, which halves the coordinates to write.
static void write_layer(ht_canvas *canvas, ht_box box, const ht_columns *columns, uint32_t layer) {
    FILE *out = stream_of(canvas);
    double height = 0, x = 0;
    bool started = false;
    for (size_t column = 0; column <= columns->count; column++) {
        const float *shares = &columns->shares[column * columns->paint_count];
        double share = 0;
        for (uint32_t i = 0; column < columns->count && shares[layer] > 0 && i <= layer; i++)
            share += shares[i];
        double top = round(fmin(share, 1) * box.h * 5) / 5;
        if (top == height)
            continue;
        double edge = tenths(box.w * (double)column / (double)columns->count);
        if (!started)
            fprintf(out, "<path d=\"M%g %g", tenths(box.x), tenths(box.y + box.h));
        fprintf(out, height > 0 ? "h%gv%g" : "m%g 0v%g", tenths(edge - x), tenths(height - top));
        started = true;
        height = top;
        x = edge;
    }
    ht_paint paint = columns->paints[layer];
    if (started && paint == HT_PAINT_MISSING)
        fputs("\" fill=\"url(#missing)\"/>\n", out);
    else if (started)
        fprintf(out, "\" fill=\"#%06x\"/>\n", ht_paint_color(canvas, paint));
}

static void stack(ht_canvas *canvas, ht_box box, const ht_columns *columns) {
    for (uint32_t layer = columns->paint_count; layer-- > 0;)
        write_layer(canvas, box, columns, layer);
}

enum {
    HATCHED = 1 << 24
}; // in place of a colour

typedef struct run {
    size_t first, past;
    ht_color color;
} run;

static int color_distance(ht_color a, ht_color b) {
    int distance = 0;
    for (int shift = 0; shift < 24; shift += 8)
        distance = HT_MAX(distance, abs((int)(a >> shift & 0xff) - (int)(b >> shift & 0xff)));
    return a == HATCHED || b == HATCHED ? (a != b) * 1000 : distance;
}

// Joins neighbours of nearly one colour into their mean, so that many short stalls stay as a tint.
static size_t find_runs(const ht_color *colors, size_t count, int tolerance, run *runs) {
    size_t run_count = 0;
    for (size_t first = 0, past; first < count; first = past) {
        size_t sums[3] = {0};
        for (past = first; past < count && color_distance(colors[first], colors[past]) <= tolerance;
             past++)
            for (int i = 0; i < 3; i++)
                sums[i] += colors[past] >> 8 * i & 0xff;
        ht_color mean = colors[first] & HATCHED;
        for (int i = 0; i < 3; i++)
            mean |= (ht_color)(sums[i] / HT_MAX(past - first, 1U)) << 8 * i;
        runs[run_count++] = (run){first, past, mean};
    }
    return run_count;
}

static void write_runs(FILE *out, ht_box box, size_t columns, run *runs, size_t count) {
    double scale = box.w / (double)columns;
    for (size_t i = 0; i < count; i++) {
        ht_color color = runs[i].color;
        if (runs[i].first == runs[i].past)
            continue;
        double x = tenths((double)runs[i].first * scale);
        fprintf(out, "<path d=\"M%g %g", tenths(box.x + x), tenths(box.y + box.h / 2));
        for (run *at = &runs[i]; at < runs + count; at++) {
            if (at->first == at->past || color_distance(at->color, color) > 3)
                continue;
            double left = tenths((double)at->first * scale),
                   right = tenths((double)at->past * scale);
            if (left > x)
                fprintf(out, "m%g 0", tenths(left - x));
            fprintf(out, "h%g", tenths(right - left));
            x = right;
            at->past = at->first;
        }
        if (color == HATCHED)
            fputs("\" stroke=\"url(#missing)\"/>", out);
        else
            fprintf(out, "\" stroke=\"#%06x\"/>", color);
    }
}

static void blend(ht_canvas *canvas, ht_box box, const ht_columns *columns) {
    ht_arena arena = {0};
    ht_color *colors = HT_NEW(&arena, ht_color, columns->count);
    run *runs = HT_NEW(&arena, run, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        colors[i] =
            ht_column_missing(columns, i) > 0.5F ? HATCHED : ht_column_color(canvas, columns, i);
    size_t count = SIZE_MAX;
    for (int tolerance = 6; (double)count > RUNS_PER_DENSITY * canvas->density && tolerance < 512;
         tolerance += tolerance / 2)
        count = find_runs(colors, columns->count, tolerance, runs);
    fprintf(stream_of(canvas), "<g stroke-width=\"%g\" shape-rendering=\"crispEdges\">", box.h);
    write_runs(stream_of(canvas), box, columns->count, runs, count);
    fputs("</g>\n", stream_of(canvas));
    ht_arena_free(&arena);
}

static void clip(ht_canvas *canvas, const ht_box *box) {
    svg_canvas *svg = (svg_canvas *)canvas;
    if (svg->clipping)
        fputs("</g>\n", svg->out);
    svg->clipping = box != NULL;
    if (!box)
        return;
    fprintf(svg->out, "<clipPath id=\"clip%u\">", ++svg->clip_count);
    write_box(svg->out, *box);
    fprintf(svg->out, "/></clipPath><g clip-path=\"url(#clip%u)\">\n", svg->clip_count);
}

static const ht_canvas_ops svg_ops = {fill, stroke, polygon, text, advance, stack, blend, clip};

static void write_head(FILE *out, const ht_canvas *canvas, const char *title, double width,
                       double height) {
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" viewBox=\"0 0 %g "
            "%g\" "
            "font-family=\"Inter, Helvetica, Arial, sans-serif\" "
            "role=\"img\">\n<title>",
            width, height, width, height);
    ht_arena arena = {0};
    write_escaped(out, ht_text_printable(title, &arena));
    ht_arena_free(&arena);
    fprintf(out,
            "</title>\n<defs><pattern id=\"missing\" width=\"6\" height=\"6\" "
            "patternUnits=\"userSpaceOnUse\">"
            "<rect width=\"6\" height=\"6\" fill=\"#%06x\"/><path d=\"M-1 1l2-2M0 6l6-6M5 7l2-2\" "
            "stroke=\"#%06x\" stroke-width=\".7\"/></pattern></defs>\n"
            "<rect width=\"%g\" height=\"%g\" fill=\"#%06x\"/>\n",
            ht_paint_color(canvas, HT_PAINT_MISSING), ht_ink_color(canvas, HT_INK_MUTED), width,
            height, ht_ink_color(canvas, HT_INK_BACKGROUND));
}

bool ht_svg_paint(FILE *out, const char *title, double width, ht_theme theme, ht_svg_painter *paint,
                  void *context, ht_error *error) {
    svg_canvas svg;
    char *body = NULL;
    size_t size = SIZE_MAX;
    double height = 0;
    for (int halvings = 0; size > MOST_BYTES && halvings < 5; halvings++) {
        free(body);
        svg =
            (svg_canvas){.base = {.ops = &svg_ops, .theme = theme, .density = ldexp(2, -halvings)}};
        svg.out = ht_must(open_memstream(&body, &size));
        height = ceil(paint(&svg.base, context));
        clip(&svg.base, NULL);
        fclose(svg.out);
        free(svg.base.shares);
    }
    write_head(out, &svg.base, title, width, height);
    fwrite(body, 1, size, out);
    fputs("</svg>\n", out);
    free(body);
    if (fflush(out) != 0 || ferror(out))
        return HT_FAIL(error, "cannot write the SVG: %s", strerror(errno));
    return true;
}
