// The whole program on one screen: its step, where the GPU's time goes, and what a fix is worth.
// A figure that was not measured is NAN, and text that is not known is NULL.
#ifndef HT_SUMMARY_SUMMARY_H
#define HT_SUMMARY_SUMMARY_H

#include "diagnose/analysis.h"
#include "diagnose/kernel_groups.h"
#include "summary/gpu_use.h"
#include "summary/origin.h"

enum {
    HT_MOST_KEPT_ANALYSES = 20,
};

typedef enum ht_row_class {
    HT_CLASS_KERNEL,
    HT_CLASS_COLLECTIVE,
    HT_CLASS_COPY, // or a memset
} ht_row_class;

typedef struct ht_row_diagnosis {
    const char *verdict;  // for JSON: "bandwidth_bound"
    const char *label;    // for a table: "DRAM limit (91%)". With no verdict, why not; never NULL
    const char *sentence; // the verdict with its figures
    const char *not_diagnosed; // with no verdict, a clause that says why
    unsigned use; // the cause or the use of time that it names; HT_USE_MISSING for none
    bool alarm;
    double max_speedup; // against its floor
    bool floor_is_estimated;
    double fix_speedup;      // with the usual fix of the verdict's cause
    double best_fix_speedup; // the top of its range; NAN if it has none
    // What those three are worth to the step, or with none to the GPU's work. All are upper bounds
    // where the host sets the pace, or other work overlaps the kernel.
    double step_max_speedup, step_speedup, best_step_speedup;
    double waves, occupancy_pct, achieved_occupancy_pct; // the last two of an SM's warps
    double dram_bytes, dram_pct;                         // a call's; of the card's peak
} ht_row_diagnosis;

// A kernel at one shape, in every process; or a kernel's many rare shapes together.
typedef struct ht_summary_row {
    ht_row_class class;
    const char *symbol;
    const char *name;    // short. Triton's configurations of one kernel say how they differ
    const char *problem; // "8x50304x4096", "grid 132" or "40 shapes"; may be ""
    const char *from;    // the line that tells it from other rows: "model.py:18"; may be ""
    ht_told_origin origin;
    const ht_part *part;          // whose `shape` is
    const ht_shape *shape;        // its record, or NULL
    const ht_shape *counted;      // one with counters that does the same work, or NULL
    const ht_kernel_group *group; // its traced launches, or NULL
    uint64_t shape_count;

    uint64_t calls, traced, dropped; // in the whole run
    double total_ns;                 // the same; an estimate if the timeline lacks some calls
    bool total_is_estimated;
    double mean_ns, bytes; // of a call; the second of a copy
    // Of the GPU's time in the steps. With no steps, in the whole run.
    double share_pct;
    double step_calls, step_ns; // in one step
    double overlap_pct;         // of a collective's time, what ran beside other work
    ht_row_diagnosis diagnosis;
} ht_summary_row;

typedef enum ht_note_weight {
    HT_NOTE_PLAIN,
    HT_NOTE_LEADS, // it matters more than any kernel
    HT_NOTE_MINOR, // it changes nothing in the table
} ht_note_weight;

typedef struct ht_summary_note {
    const char *label, *text;
    ht_note_weight weight;
} ht_summary_note;

// Where several GPUs or processes ran kernels.
typedef struct ht_slowest_rank {
    const ht_gpu_use *use;
    const char *name; // "rank 3", "process 812"
    // Its own time, in which it does not wait in a collective, over the other ranks' median.
    double excess_ns, excess_pct;
    bool by_step;       // or else in the whole run
    const char *kernel; // that accounts for most of that, or NULL
    double kernel_excess_ns;
} ht_slowest_rank;

// A traced launch that took far longer than those of its shape, detail and process.
typedef struct ht_outlier {
    const ht_kernel_group *group;
    const ht_traced_launch *launch, *usual; // the second is of median duration
    size_t slow_count, alike_count;         // of those launches
    uint32_t *sms;                          // that ended late, ascending
    size_t sm_count;
    const char *phase; // "main_loop", "epilogue", "prologue", "clock", "launch" or NULL
    const char *sentence;
} ht_outlier;

typedef struct ht_summary {
    ht_trace *trace;
    ht_gpu_use *gpus;
    size_t gpu_count;
    const ht_gpu_use
        *gpu; // the slowest, which the next figures are of; NULL if no kernel was timed
    double span_ns, busy_ns, busy_pct, step_ns, stall_ns;
    const char *verdict; // "gpu_bound" or "host_bound"
    bool is_host_bound, is_sampled;
    ht_slowest_rank slowest; // zeroed with one

    ht_summary_row *rows; // the largest share first; only the selected kernels
    size_t row_count;
    ht_kernel_group *groups;
    size_t group_count;
    double left_out_pct; // of the GPU's time in the whole run, what no step holds
    double collective_pct, collective_overlap_pct;
    bool is_one_kernel; // then that kernel's own report says it all
    ht_summary_note *notes;
    size_t note_count;

    // ht_summary_diagnose sets these, and each row's diagnosis.
    double diagnosed_pct;
    const char *headline;
    const ht_summary_row *lead; // whose fix would save most, or else the largest traced; or NULL
    const ht_summary_row *untraced_lead; // the largest of the rest, if it is larger; or NULL
    const char *undiagnosed;             // a sentence on what has no verdict, or NULL
    const char *small_fixes; // given in the lead's place if no fix matters to the step, or NULL
    ht_outlier *outliers;    // the few that lost most time, in that order
    size_t outlier_count;
    ht_analysis *kept[HT_MOST_KEPT_ANALYSES]; // for ht_summary_analyse; NULL where there is none
    size_t kept_count;
    ht_arena arena;
} ht_summary;

// Reads the timeline, and no events. The trace must outlive the result.
ht_summary *ht_summary_measure(ht_trace *trace);
void ht_summary_free(ht_summary *summary);

// Called when a launch's warps are no longer needed. Returns false to give up.
typedef bool ht_launch_done(void *context, const ht_traced_launch *launch);
// Analyses a typical launch of each row. With no `done`, it releases each, or keeps its analysis.
void ht_summary_diagnose(ht_summary *summary, ht_launch_done *done, void *context);

// As ht_analyse, but it hands over the summary's own analysis of the launch, if it has kept one.
// So until the summary is freed, release only launches that came through here.
ht_analysis *ht_summary_analyse(ht_summary *summary, const ht_traced_launch *launch,
                                ht_error *error);
// The part of ht_summary_diagnose that sets the outliers, for a caller that needs no more.
void ht_summary_find_outliers(ht_summary *summary);

// Both steps.
ht_summary *ht_summarise(ht_trace *trace);

// Its verdict, or why it has none.
const char *ht_row_sentence(const ht_summary_row *row, ht_arena *arena);
// "That fix is worth 1.10x on the step."; NULL if nothing is predicted.
const char *ht_row_worth(const ht_summary *summary, const ht_summary_row *row, ht_arena *arena);

#endif
