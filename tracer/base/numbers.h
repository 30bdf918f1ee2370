// Figures as people write them. Each result lasts to the end of the expression that made it.
#ifndef HT_BASE_NUMBERS_H
#define HT_BASE_NUMBERS_H

typedef struct ht_figure {
    char text[48];
} ht_figure;

// Both give "-" for NAN.
ht_figure ht_figure_count(double value); // "840", "1,024", "11.8k", "1.52M"
ht_figure ht_figure_time(double ns);     // "840 ns", "209 us", "1.25 ms"

static inline const char *ht_plural(double count) {
    return count == 1 ? "" : "s";
}

#endif
