#include "inject/host/python_layout.h"

#include "base/bytes.h"

// From offsetof in each version's own headers. tests/python/test_origins.py runs under each
// that it finds.
static const ht_python_layout LAYOUTS[] = {
    {10, {176, 24, -1}, {32, 24, 96, 352, 0}, {104, 112, 40, 120, 0}, {48, 72}},
    {11, {152, 56, 8}, {32, 48, 56, 72, 0}, {112, 120, 72, 136, 184}, {48, 72}},
    {12, {136, 56, 0}, {0, 8, 56, 72, 70}, {112, 120, 68, 136, 192}, {40, 56}},
    {13, {152, 72, -1}, {0, 8, 56, 72, 70}, {112, 120, 68, 136, 200}, {40, 56}},
    {14, {152, 72, -1}, {0, 8, 56, 80, 74}, {112, 120, 68, 136, 208}, {40, 56}},
    {15, {176, 72, -1}, {0, 8, 56, 80, 74}, {112, 120, 68, 136, 208}, {40, 56}},
};

const ht_python_layout *ht_python_layout_of(int minor) {
    for (size_t i = 0; i < HT_COUNT(LAYOUTS); i++)
        if (LAYOUTS[i].minor == minor)
            return &LAYOUTS[i];
    return NULL;
}

// Pairs of bytes: how much code, and the change of line before it.
static int64_t line_from_pairs(const uint8_t *table, size_t size, int64_t line, int64_t offset) {
    const int no_line = -128;
    for (size_t at = 0; at + 1 < size; at += 2) {
        int change = table[at + 1] - (table[at + 1] & 0x80) * 2;
        line += change == no_line ? 0 : change;
        if ((offset -= table[at]) < 0)
            return change == no_line ? 0 : line;
    }
    return 0;
}

// Six bits a byte, the lowest first; the sign is the lowest bit.
static int64_t signed_number(const uint8_t *at, const uint8_t *end) {
    uint64_t value = 0;
    for (int shift = 0; at < end && shift < 36; shift += 6) {
        value |= (uint64_t)(*at & 63) << shift;
        if (!(*at++ & 64))
            break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

// An entry's first byte has its top bit set, then four bits of form and three of length.
static int64_t line_from_entries(const uint8_t *table, size_t size, int64_t line, int64_t offset) {
    enum {
        SAME_LINE = 10,
        NO_COLUMNS = 13,
        NO_LINE = 15
    };
    for (const uint8_t *at = table, *end = table + size; at < end; at++) {
        if (!(*at & 0x80))
            continue;
        int form = *at >> 3 & 15;
        if (form >= SAME_LINE && form != NO_LINE)
            line += form < NO_COLUMNS ? form - SAME_LINE : signed_number(at + 1, end);
        if ((offset -= 2 * ((*at & 7) + 1LL)) < 0)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t ht_python_line(const ht_python_layout *layout, const uint8_t *table, size_t size,
                        int32_t first_line, int64_t offset) {
    int64_t line = layout->minor == 10 ? line_from_pairs(table, size, first_line, offset)
                                       : line_from_entries(table, size, first_line, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
