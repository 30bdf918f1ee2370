#include "model/stamps.h"

#include <string.h>

static size_t run_end(const ht_stamp *stamps, size_t at, size_t count) {
    if (at < count)
        for (at++; at < count && stamps[at - 1].time <= stamps[at].time;)
            at++;
    return at;
}

// Merges neighbouring runs in pairs, and returns how many runs that leaves.
static size_t merge_runs(const ht_stamp *from, ht_stamp *to, size_t count) {
    size_t runs = 0;
    for (size_t left = 0; left < count; runs++) {
        size_t middle = run_end(from, left, count), end = run_end(from, middle, count);
        size_t right = middle;
        while (left < middle && right < end)
            *to++ = from[from[right].time < from[left].time ? right++ : left++];
        while (left < middle)
            *to++ = from[left++];
        while (right < end)
            *to++ = from[right++];
        left = end;
    }
    return runs;
}

void ht_stamps_sort(ht_stamp *stamps, size_t count, ht_stamp *scratch) {
    if (run_end(stamps, 0, count) == count)
        return;
    while (merge_runs(stamps, scratch, count) > 1)
        if (merge_runs(scratch, stamps, count) == 1)
            return;
    memcpy(stamps, scratch, count * sizeof *stamps);
}

size_t ht_stamps_until(const ht_stamp *stamps, size_t count, ht_time time) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (stamps[middle].time <= time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
