#include "model/histogram.h"

#include <math.h>

enum {
    STEP_BITS = 4,
    STEPS = 1 << STEP_BITS
};

static unsigned bucket_of(int64_t value) {
    if (value < 2 * STEPS)
        return (unsigned)value;
    unsigned shift = 63 - STEP_BITS - __builtin_clzll(value);
    unsigned bucket = shift * STEPS + (unsigned)(value >> shift);
    return bucket < HT_HISTOGRAM_BUCKETS ? bucket : HT_HISTOGRAM_BUCKETS - 1;
}

int64_t ht_histogram_edge(unsigned bucket) {
    if (bucket < 2 * STEPS)
        return bucket;
    return (int64_t)(STEPS + bucket % STEPS) << (bucket / STEPS - 1);
}

static void widen(ht_histogram *histogram, int64_t min, int64_t max) {
    if (!histogram->count || min < histogram->min)
        histogram->min = min;
    if (max > histogram->max)
        histogram->max = max;
}

void ht_histogram_add(ht_histogram *histogram, int64_t value) {
    if (value < 0)
        value = 0;
    unsigned bucket = bucket_of(value);
    widen(histogram, value, value);
    histogram->count++;
    histogram->sum += (double)value;
    histogram->counts[bucket]++;
    histogram->sums[bucket] += (double)value;
    double distance = (double)(value - ht_histogram_edge(bucket));
    histogram->squares[bucket] += distance * distance;
}

void ht_histogram_merge(ht_histogram *into, const ht_histogram *from) {
    if (!from->count)
        return;
    widen(into, from->min, from->max);
    into->count += from->count;
    into->sum += from->sum;
    for (unsigned i = 0; i < HT_HISTOGRAM_BUCKETS; i++) {
        into->counts[i] += from->counts[i];
        into->sums[i] += from->sums[i];
        into->squares[i] += from->squares[i];
    }
}

// `rank` is from 0 to 1.
static double value_in_bucket(const ht_histogram *histogram, unsigned bucket, double rank) {
    double edge = (double)ht_histogram_edge(bucket), count = histogram->counts[bucket];
    double mean = histogram->sums[bucket] / count;
    double variance = histogram->squares[bucket] / count - (mean - edge) * (mean - edge);
    double value = mean + (rank - 0.5) * sqrt(12 * fmax(variance, 0));
    double highest =
        bucket + 1 < HT_HISTOGRAM_BUCKETS ? (double)ht_histogram_edge(bucket + 1) - 1 : INFINITY;
    return fmin(fmax(value, fmax(edge, (double)histogram->min)),
                fmin(highest, (double)histogram->max));
}

double ht_histogram_quantile(const ht_histogram *histogram, double quantile) {
    uint64_t seen = 0;
    for (unsigned i = 0; i < HT_HISTOGRAM_BUCKETS; i++) {
        seen += histogram->counts[i];
        if (histogram->counts[i] && (double)seen >= quantile * (double)histogram->count)
            return value_in_bucket(histogram, i,
                                   1 - ((double)seen - quantile * (double)histogram->count) /
                                           histogram->counts[i]);
    }
    return NAN;
}

double ht_histogram_mean(const ht_histogram *histogram) {
    return histogram->count ? histogram->sum / (double)histogram->count : NAN;
}
