#include "panels/changes.h"

#include <math.h>

#define LEAST_ROW 0.001 // of the launch before

static double in_unit(ht_voice voice, const ht_compared_side *side, unsigned use) {
    return side->cycles[use] / (voice.in_ns ? side->cycles_per_ns : 1);
}

static double total_of(ht_voice voice, const ht_compared_side *side) {
    double total = 0;
    for (unsigned use = 0; use < HT_USE_MISSING && side->verdict; use++)
        total += in_unit(voice, side, use);
    return total;
}

static const char *say_headline(ht_voice voice, const ht_compared_kernel *pair) {
    const char *times = HT_WORDS(voice, "%s → %s", ht_format_ns(pair->before.median_ns).text,
                                 ht_format_ns(pair->after.median_ns).text);
    if (isnan(pair->change_pct))
        return times;
    double ratio = 1 + pair->change_pct / 100;
    const char *verdict = pair->within_noise ? "No change beyond the noise"
                                             : HT_WORDS(voice, "%.2f× %s", fmax(ratio, 1 / ratio),
                                                        ratio > 1 ? "slower" : "faster");
    return HT_WORDS(voice, "%s: %s (%s)", verdict, times, ht_voice_change(voice, pair->change_pct));
}

static const char *say_basis(ht_voice voice, const ht_compared_kernel *pair) {
    const char *kind = pair->before.untraced ? "untraced" : "traced";
    uint32_t before = pair->before.samples, after = pair->after.samples;
    if (before == 1 && after == 1)
        return HT_WORDS(voice, "one %s launch each", kind);
    return before == after
               ? HT_WORDS(voice, "medians of %u %s launches", before, kind)
               : HT_WORDS(voice, "medians of %u and %u %s launches", before, after, kind);
}

static ht_shares bar_of(ht_voice voice, const char *label, const ht_compared_side *side,
                        double longest) {
    double amounts[HT_PAINT_COUNT] = {0};
    for (unsigned use = 0; use < HT_USE_MISSING && side->verdict; use++)
        amounts[ht_paint_of_use(use)] = side->share_pct[use];
    ht_shares bar = ht_shares_of(voice, label, amounts);
    for (size_t i = 0; i < bar.count; i++)
        bar.items[i].amount *= total_of(voice, side) / longest / 100;
    return bar;
}

static const char *say_amount(ht_voice voice, double amount) {
    return ht_voice_figure(voice, voice.in_ns ? ht_format_ns(amount) : ht_format_count(amount));
}

static void add_rows(ht_voice voice, const ht_compared_kernel *pair, ht_changes *changes) {
    unsigned uses[HT_USE_COUNT];
    size_t count = ht_compared_uses(pair, voice.in_ns, uses);
    for (const unsigned *use = uses; use < uses + count; use++) {
        double was = in_unit(voice, &pair->before, *use), is = in_unit(voice, &pair->after, *use);
        if (fmax(was, is) >= LEAST_ROW * total_of(voice, &pair->before))
            *HT_PUSH(voice.arena, changes->rows, changes->row_count) = (ht_cause_change){
                ht_paint_of_use(*use), was > 0 ? say_amount(voice, was) : "–",
                is > 0 ? say_amount(voice, is) : "–",
                HT_WORDS(voice, "%s%s", is < was ? "−" : "+", say_amount(voice, fabs(is - was)))};
    }
}

ht_changes ht_changes_of(ht_voice voice, const ht_compared_kernel *pair) {
    double longest = fmax(total_of(voice, &pair->before), total_of(voice, &pair->after));
    ht_changes changes = {.bars = {bar_of(voice, "Before", &pair->before, longest),
                                   bar_of(voice, "After", &pair->after, longest)}};
    if (ht_compared_hang(pair)) {
        changes.headline = changes.brief = ht_compared_hang(pair);
        changes.basis = "";
        changes.note = "A launch that hung has no time or causes to compare.";
        return changes;
    }
    changes.headline = say_headline(voice, pair);
    changes.brief = ht_voice_change(voice, pair->change_pct);
    changes.basis = say_basis(voice, pair);
    if (pair->work_differs) {
        changes.headline = HT_WORDS(voice, "%s, on different work: %s", changes.headline,
                                    ht_voice_typeset(voice, ht_compared_work(pair, voice.arena)));
        changes.brief = "other work";
    }
    add_rows(voice, pair, &changes);
    if (!changes.row_count)
        changes.note = "Tensor time was not measured in both, so there are no causes to compare.";
    return changes;
}
