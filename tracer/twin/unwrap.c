// A gap longer than a stamp's range looks shorter by a whole number of wraps. The next longer stamp
// says how many are missing, and they go to the gap that looks longest: what is left of a long gap
// is close to uniform over millions of cycles, while an ordinary one lasts a few thousand.
#include "twin/unwrap.h"

#include "twin/probe_table.h"

enum {
    LONG_BITS = 32 - HT_LONG_STAMP_SHIFT,
    SUSPECT_FRACTION = 64, // a gap of over 1/64 of the range may be what is left of a longer one
};

static uint64_t low_bits(uint64_t value, uint32_t bits) {
    return bits >= 64 ? value : value & ((UINT64_C(1) << bits) - 1);
}

// Adds `wraps` of 2^bits cycles to the gaps before stamps [first, last], and moves those stamps.
static bool share_wraps(ht_partial_stamp *stamps, size_t first, size_t last, uint64_t before,
                        uint64_t wraps, uint32_t bits) {
    uint64_t range = UINT64_C(1) << bits, longest = 0, previous = before;
    for (size_t i = first; i <= last; previous = stamps[i++].clock)
        if (stamps[i].clock - previous > longest)
            longest = stamps[i].clock - previous;
    uint64_t threshold = longest < range / SUSPECT_FRACTION ? longest : range / SUSPECT_FRACTION;
    uint64_t suspects = 0;
    previous = before;
    for (size_t i = first; i <= last; previous = stamps[i++].clock)
        suspects += stamps[i].clock - previous >= threshold;
    bool certain = suspects == 1;
    if (wraps < suspects) { // too few to go round
        threshold = longest;
        suspects = 1;
    }
    uint64_t added = 0;
    previous = before;
    for (size_t i = first; i <= last; i++) {
        if (suspects && stamps[i].clock - previous >= threshold) {
            uint64_t share = wraps / suspects--;
            wraps -= share;
            added += share << bits;
        }
        previous = stamps[i].clock;
        stamps[i].clock += added;
    }
    return certain;
}

static void delay(ht_partial_stamp *stamps, size_t first, size_t last, uint64_t cycles) {
    for (size_t i = first; i <= last; i++)
        stamps[i].clock += cycles;
}

bool ht_unwrap(ht_partial_stamp *stamps, size_t count, uint64_t entry, bool head_lost) {
    if (!count)
        return true;
    ht_partial_stamp end = stamps[count - 1];
    bool certain = true;
    uint64_t now = entry;
    size_t first = 0;        // of the short stamps since the last long one
    uint32_t short_bits = 0; // their width
    for (size_t i = 0; i < count; i++) {
        uint64_t read = stamps[i].clock;
        if (stamps[i].bits < LONG_BITS)
            short_bits = stamps[i].bits;
        uint32_t bits = i == first && stamps[i].bits >= LONG_BITS ? LONG_BITS : short_bits;
        stamps[i].clock = now + low_bits(read - now, bits);
        if (stamps[i].bits >= LONG_BITS) {
            uint64_t missing = low_bits(read - stamps[i].clock, LONG_BITS);
            if (missing && first == 0 && head_lost)
                delay(stamps, first, i, missing);
            else if (missing)
                certain &= share_wraps(stamps, first, i, first ? stamps[first - 1].clock : entry,
                                       missing >> bits, bits);
            first = i + 1;
        }
        now = stamps[i].clock;
    }
    if (end.bits < 64 || end.clock <= now)
        return certain && (end.bits < 64 || end.clock == now);
    if (head_lost)
        delay(stamps, 0, count - 1, end.clock - now);
    else
        certain &=
            share_wraps(stamps, 0, count - 1, entry, (end.clock - now) >> LONG_BITS, LONG_BITS);
    return certain;
}
