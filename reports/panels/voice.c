#include "panels/voice.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

const char *ht_voice_figure(ht_voice voice, ht_figure figure) {
    return HT_WORDS(voice, "%s", figure.text);
}

const char *ht_voice_length(ht_voice voice, double cycles, double cycles_per_ns) {
    ht_timeline axis = {.ticks_are_cycles = true, .ns_per_tick = 1 / cycles_per_ns};
    return ht_voice_figure(voice, ht_format_ticks(&axis, cycles, voice.in_ns));
}

const char *ht_voice_number(ht_voice voice, double cycles, double cycles_per_ns) {
    return voice.in_ns ? ht_voice_length(voice, cycles, cycles_per_ns)
                       : ht_voice_figure(voice, ht_format_count(cycles));
}

const char *ht_voice_change(ht_voice voice, double percent) {
    return isnan(percent) ? "–"
                          : HT_WORDS(voice, "%s%.1f%%", percent < 0 ? "−" : "+", fabs(percent));
}

const char *ht_voice_typeset(ht_voice voice, const char *text) {
    static const char *const signs[][2] = {{" us", " µs"}, {"x", "×"}, {"-", "–"}};
    char *typeset = HT_NEW(voice.arena, char, 3 * strlen(text) + 1), *out = typeset;
    while (*text) {
        bool after_digit = isdigit((unsigned char)(*out++ = *text++));
        for (size_t i = 0; i < HT_COUNT(signs) && after_digit; i++) {
            size_t length = strlen(signs[i][0]);
            if (strncmp(text, signs[i][0], length) != 0 || isalpha((unsigned char)text[length]))
                continue;
            out = stpcpy(out, signs[i][1]);
            text += length;
            break;
        }
    }
    return typeset;
}

const char *ht_voice_capitalized(ht_voice voice, const char *text) {
    return *text ? HT_WORDS(voice, "%c%s", toupper((unsigned char)*text), text + 1) : text;
}

ht_shares ht_shares_of(ht_voice voice, const char *label, const double amounts[HT_PAINT_COUNT]) {
    ht_shares shares = {.label = label};
    double total = 0;
    for (ht_paint paint = 0; paint < HT_PAINT_COUNT; paint++)
        total += amounts[paint];
    for (ht_paint paint = 0; paint < HT_PAINT_COUNT; paint++) {
        double percent = 100 * amounts[paint] / total;
        if (percent >= HT_LEAST_SHOWN_PCT)
            *HT_PUSH(voice.arena, shares.items, shares.count) = (ht_portion){
                paint, percent, ht_voice_figure(voice, ht_format_percent(percent)), NULL};
    }
    return shares;
}
