// A distribution of cycle counts in constant memory. A zeroed ht_histogram is empty and ready.
#ifndef HT_MODEL_HISTOGRAM_H
#define HT_MODEL_HISTOGRAM_H

#include <stdint.h>

// Sixteen buckets to each doubling; values under 32 have one each.
enum {
    HT_HISTOGRAM_BUCKETS = 512
};

typedef struct ht_histogram {
    uint64_t count;
    double sum;
    int64_t min, max;
    uint32_t counts[HT_HISTOGRAM_BUCKETS];
    double sums[HT_HISTOGRAM_BUCKETS];
    double squares[HT_HISTOGRAM_BUCKETS]; // of the values' distances from the bucket's edge
} ht_histogram;

void ht_histogram_add(ht_histogram *histogram, int64_t value);
void ht_histogram_merge(ht_histogram *into, const ht_histogram *from);
// Bucket i holds [ht_histogram_edge(i), ht_histogram_edge(i + 1)).
int64_t ht_histogram_edge(unsigned bucket);
// The quantile is from 0 to 1. Within a bucket, values are taken to be spread evenly, with the mean
// and the variance that they have. Both give NAN when it is empty.
double ht_histogram_quantile(const ht_histogram *histogram, double quantile);
double ht_histogram_mean(const ht_histogram *histogram);

#endif
