#include "summary/repeats.h"

#include "base/arena.h"

enum {
    LONGEST_PERIOD = 20000,
    MOST_COMPARED = 50000, // on each side of the anchor, while the period is in doubt
};

static ht_repeat repeat_of(const uint64_t *labels, size_t count, size_t period, size_t reach) {
    size_t anchor = count * 3 / 4, first = anchor, past = anchor;
    while (first > period && anchor - first < reach &&
           labels[first - 1] == labels[first - 1 - period])
        first--;
    while (past < count && past - anchor < reach && labels[past] == labels[past - period])
        past++;
    return past - first >= period ? (ht_repeat){first - period, past, period} : (ht_repeat){0};
}

// A model's layers repeat too, but only the whole step goes on doing so.
ht_repeat ht_repeat_find(const uint64_t *labels, size_t count) {
    ht_repeat best = {0};
    for (size_t period = 1; period <= HT_MIN(count * 3 / 4, (size_t)LONGEST_PERIOD); period++) {
        if (best.period && period % best.period == 0 && period < (best.past - best.first) / 2)
            continue;
        ht_repeat found = repeat_of(labels, count, period, MOST_COMPARED);
        if (found.past - found.first > best.past - best.first + (best.period ? period : 0))
            best = found;
    }
    return best.period ? repeat_of(labels, count, best.period, count) : best;
}
