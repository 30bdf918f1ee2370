#include "timeline/levels.h"

#include <math.h>
#include <string.h>

void ht_levels_sample(const ht_levels *levels, double begin, double end, size_t columns,
                      float *shares) {
    memset(shares, 0, 2 * columns * sizeof *shares);
    double per_tick = (double)columns / (end - begin);
    for (size_t i = 0; i + 1 < levels->count && (double)levels->items[i].time < end; i++) {
        const ht_row_level *level = &levels->items[i];
        double to = fmin(((double)level[1].time - begin) * per_tick, (double)columns);
        for (double from = fmax(((double)level->time - begin) * per_tick, 0); from < to;) {
            size_t column = (size_t)from;
            double stop = fmin((double)(column + 1), to), weight = (stop - from) / levels->peak;
            shares[2 * column] += (float)(weight * level->measured);
            shares[2 * column + 1] += (float)(weight * level->bounded);
            from = stop;
        }
    }
}
