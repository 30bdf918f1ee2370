// The settings of base/settings.h, read once, or once for each block.
#ifndef HT_INJECT_HOST_OPTIONS_H
#define HT_INJECT_HOST_OPTIONS_H

#include <regex.h>
#include <sys/stat.h>

#include "base/error.h"
#include "format/records.h"
#include "twin/device_buffer.h"

typedef enum ht_metrics_mode {
    HT_METRICS_AUTO,
    HT_METRICS_OFF,
    HT_METRICS_ON,
} ht_metrics_mode;

// A string is NULL where its variable is unset or empty.
typedef struct ht_inject_options {
    const char *parts, *patcher, *nvdisasm, *cupti, *cache, *nvtx, *temporary;
    char **patcher_environment;
    uint32_t block; // changes with each block; 0 if the whole program is traced
    bool progress, debug, from_start;
    bool has_kernel_filter;
    regex_t kernel_filter;
    bool exact; // the user named the launches
    uint64_t launch_skip, launch_count, launch_every;
    uint32_t sms[HT_MAX_SMS / 32];
    uint64_t buffer_bytes;
    ht_detail detail;
    bool jitters;
    uint64_t jitter_seed;
    ht_timeline_mode timeline;
    bool adds_outlines; // and marks: the user has chosen neither the launches nor the detail
    bool takes_stacks;
    uint64_t hang_timeout_ns;
    bool hang_timeout_given, kill_on_hang;
    bool launches_block; // CUDA_LAUNCH_BLOCKING
    ht_metrics_mode metrics;
    const char *metric_list;  // NULL for the default counters
    struct stat error_stream; // standard error, as it was at the start
    ht_error mistake;         // why a setting could not be read, or empty
} ht_inject_options;

const ht_inject_options *ht_options(void);
// For blocks, on one thread at a time: reads NAME=value strings, up to a NULL, and pauses.
void ht_options_replace(char *const *settings);
// Between blocks, nothing is traced or timed.
void ht_options_pause(bool pause);
bool ht_options_are_paused(void);

bool ht_options_match_kernel(const char *symbol);

#endif
