#include "jobs.h"

#include <sys/resource.h>

// On Linux this applies to the calling thread and to those that it starts.
static void yield_to_the_window(void) {
#ifdef __linux__
    setpriority(PRIO_PROCESS, 0, 10);
#endif
}

static void start(ht_job *job, void *(*work)(void *), ht_wake *wake) {
    job->cancel = false;
    job->wake = wake;
    job->running = pthread_create(&job->thread, NULL, work, job) == 0;
}

void ht_job_wait(ht_job *job) {
    if (job->running)
        pthread_join(job->thread, NULL);
    job->running = false;
}

void ht_job_cancel(ht_job *job) {
    job->cancel = true;
    ht_job_wait(job);
}

static void *make_map(void *argument) {
    ht_map_job *self = argument;
    yield_to_the_window();
    self->result = ht_timeline_of_exact_map(self->analysis, &self->job.cancel, NULL);
    if (self->result && self->job.wake)
        self->job.wake();
    return NULL;
}

void ht_map_job_start(ht_map_job *job, const ht_analysis *analysis, ht_wake *wake) {
    job->analysis = analysis;
    start(&job->job, make_map, wake);
}

static void judge(ht_launch_result *verdict, const ht_traced_launch *launch,
                  const ht_analysis *analysis) {
    verdict->line = ht_launch_line_of(launch, analysis);
    if (!verdict->line.verdict)
        verdict->line.verdict = "unreadable";
    verdict->known = true;
}

static pthread_mutex_t keeping = PTHREAD_MUTEX_INITIALIZER;

void ht_verdict_keep_launch(ht_launch_result *verdict) {
    pthread_mutex_lock(&keeping);
    verdict->kept = true;
    pthread_mutex_unlock(&keeping);
}

static void release_launch(ht_verdict_job *self, size_t index) {
    pthread_mutex_lock(&keeping);
    if (!self->verdicts[index].kept)
        ht_trace_release(self->trace, &self->trace->launches[index]);
    pthread_mutex_unlock(&keeping);
}

static bool finish_launch(void *argument, const ht_traced_launch *launch) {
    ht_verdict_job *self = argument;
    release_launch(self, (size_t)(launch - self->trace->launches));
    return !self->job.cancel;
}

static void *judge_launches(void *argument) {
    ht_verdict_job *self = argument;
    yield_to_the_window();
    ht_summary_diagnose(self->summary, finish_launch, self);
    self->summary_is_diagnosed = !self->job.cancel;
    if (self->job.wake)
        self->job.wake();
    for (size_t i = 0; i < self->trace->launch_count && !self->job.cancel; i++) {
        ht_analysis *analysis = ht_analyse(self->trace, &self->trace->launches[i], NULL);
        judge(&self->verdicts[i], &self->trace->launches[i], analysis);
        if (analysis)
            ht_analysis_free(analysis);
        release_launch(self, i);
        if (self->job.wake)
            self->job.wake();
    }
    return NULL;
}

void ht_verdict_job_start(ht_verdict_job *job, ht_summary *summary, ht_launch_result *verdicts,
                          ht_wake *wake) {
    job->trace = summary->trace;
    job->summary = summary;
    job->verdicts = verdicts;
    start(&job->job, judge_launches, wake);
}
