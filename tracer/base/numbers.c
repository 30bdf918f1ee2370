#include "base/numbers.h"

#include <math.h>
#include <stdio.h>

// Three significant digits, or four from 100 to 999 where `fine`.
static ht_figure scaled(double value, const char *unit, int fine) {
    ht_figure figure;
    double size = fabs(value);
    int decimals = size < 9.995 ? 2 : size < 99.95 ? 1 : fine;
    snprintf(figure.text, sizeof figure.text, "%.*f%s", decimals, fmin(value, 1e15), unit);
    return figure;
}

ht_figure ht_figure_count(double value) {
    ht_figure figure = {"-"};
    double size = round(fabs(value));
    const char *sign = value <= -0.5 ? "-" : "";
    if (size >= 999.5e6)
        return scaled(value / 1e9, "G", 0);
    if (size >= 999.5e3)
        return scaled(value / 1e6, "M", 0);
    if (size >= 1e4)
        return scaled(value / 1e3, "k", 0);
    if (size >= 1e3)
        snprintf(figure.text, sizeof figure.text, "%s%d,%03d", sign, (int)size / 1000,
                 (int)size % 1000);
    else if (!isnan(value))
        snprintf(figure.text, sizeof figure.text, "%s%d", sign, (int)size);
    return figure;
}

ht_figure ht_figure_time(double ns) {
    ht_figure figure = {"-"};
    double size = fabs(ns);
    if (size >= 999.95e6)
        return scaled(ns / 1e9, " s", 1);
    if (size >= 999.95e3)
        return scaled(ns / 1e6, " ms", 1);
    if (size >= 999.5)
        return scaled(ns / 1e3, " us", 1);
    if (!isnan(ns))
        snprintf(figure.text, sizeof figure.text, "%d ns", (int)lround(ns));
    return figure;
}
