#include "timeline/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const ht_figure dash = {"–"};
static const char *const time_units[] = {" ns", " µs", " ms", " s"};

static bool is_printable(double value) {
    return fabs(value) < 1e19; // false for NAN
}

ht_figure ht_format_count(double count) {
    if (!is_printable(count))
        return dash;
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%.0f", fabs(count));
    ht_figure figure = {0};
    char *out = figure.text;
    if (count < -0.5)
        *out++ = '-';
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return figure;
}

static ht_figure three_digits(double value, double base, const char *const *units, size_t count) {
    if (!is_printable(value))
        return dash;
    size_t unit = 0;
    for (; fabs(value) >= base - 0.5 && unit + 1 < count; unit++)
        value /= base;
    bool whole = fabs(value) >= 99.95 || (unit == 0 && value == round(value));
    ht_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f%s", whole ? 0 : 1 + (fabs(value) < 9.995),
             value, units[unit]);
    return figure;
}

ht_figure ht_format_brief(double count) {
    static const char *const units[] = {"", "k", "M", "G", "T"};
    return three_digits(count, 1000, units, HT_COUNT(units));
}

ht_figure ht_format_bytes(double bytes) {
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB"};
    return three_digits(bytes, 1024, units, HT_COUNT(units));
}

ht_figure ht_format_ns(double ns) {
    if (!is_printable(ns))
        return dash;
    ht_figure figure = ht_figure_time(ns);
    char *micro = strstr(figure.text, " us");
    if (micro)
        memcpy(micro, " µs", sizeof " µs");
    return figure;
}

ht_figure ht_format_percent(double percent) {
    if (!is_printable(percent))
        return dash;
    ht_figure figure = {"<0.1%"};
    if (percent <= 0 || percent >= HT_LEAST_SHOWN_PCT)
        snprintf(figure.text, sizeof figure.text, "%.1f%%", percent);
    return figure;
}

ht_figure ht_format_ticks(const ht_timeline *timeline, double ticks, bool in_ns) {
    if (in_ns || !timeline->ticks_are_cycles || !is_printable(ticks))
        return ht_format_ns(ticks * timeline->ns_per_tick);
    ht_figure figure = ht_format_count(ticks);
    size_t length = strlen(figure.text);
    snprintf(figure.text + length, sizeof figure.text - length,
             round(ticks) == 1 ? " cycle" : " cycles");
    return figure;
}

ht_figure ht_format_axis_ns(double ns, double step, double largest) {
    if (!is_printable(ns))
        return dash;
    size_t unit = 0;
    double scale = 1;
    for (; largest >= 2000 * scale && unit + 1 < HT_COUNT(time_units); unit++)
        scale *= 1000;
    int decimals = (int)fmin(fmax(ceil(-log10(step / scale) - 1e-9), 0), 9);
    ht_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f%s", decimals, ns / scale, time_units[unit]);
    return figure;
}

double ht_round_step(double least) {
    if (!(least > 1))
        return 1;
    double power = pow(10, floor(log10(least))), lead = least / power;
    return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}
