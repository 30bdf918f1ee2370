// Work that goes on behind the window, at low priority, so that the first frame need not wait.
#ifndef HT_VIEWER_JOBS_H
#define HT_VIEWER_JOBS_H

#include <pthread.h>

#include "panels/launch.h"
#include "timeline/views.h"

// Called on the job's thread when it has something new to show. May be NULL.
typedef void ht_wake(void);

typedef struct ht_job {
    pthread_t thread;
    bool running;
    _Atomic bool cancel;
    ht_wake *wake;
} ht_job;

// Both do nothing to a job that was never started.
void ht_job_wait(ht_job *job);
void ht_job_cancel(ht_job *job);

// Replaces the occupancy map's bins with exact bars.
typedef struct ht_map_job {
    ht_job job;
    const ht_analysis *analysis;
    ht_timeline *_Atomic result; // the taker frees it
} ht_map_job;

void ht_map_job_start(ht_map_job *job, const ht_analysis *analysis, ht_wake *wake);

typedef struct ht_launch_result {
    _Atomic bool known; // set last
    ht_launch_line line;
    bool kept; // the window has used the launch, so its warps must stay in memory
} ht_launch_result;

// Diagnoses the summary, and then every launch for the table.
typedef struct ht_verdict_job {
    ht_job job;
    ht_trace *trace;
    ht_summary *summary;
    _Atomic bool summary_is_diagnosed;
    ht_launch_result *verdicts; // by launch
} ht_verdict_job;

void ht_verdict_job_start(ht_verdict_job *job, ht_summary *summary, ht_launch_result *verdicts,
                          ht_wake *wake);

// Call before analysing a launch on another thread.
void ht_verdict_keep_launch(ht_launch_result *verdict);

#endif
