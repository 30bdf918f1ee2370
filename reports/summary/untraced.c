// Verdicts on work that was not patched. Its floor is the time that the bytes it moves need: with
// no probes, nothing tells whether it has to move them all.
#include <math.h>
#include <string.h>

#include "diagnose/counters.h"
#include "model/traffic.h"
#include "summary/parts.h"

enum {
    ISSUES_A_CYCLE = 4, // of an SM; also its tensor cores
    SHORT_NS = 2 * HT_FIRST_BYTES_NS,
};
static const double BUSY_ISSUE = 0.6, FEW_SMS = 0.5, FEW_WARPS_PCT = 25, LEAST_FLOOR = 0.1;

typedef struct judge {
    const ht_summary_row *row;
    const ht_shape *shape;   // or NULL
    const ht_device *device; // the same
    ht_row_diagnosis *out;
    ht_arena *arena;
    double ns; // of a call
} judge;

// Over the device, however it was rolled up; NAN if it was not collected.
static double count_of(const judge *self, const char *counter) {
    size_t length = strlen(counter);
    const ht_shape *counted = self->row->counted;
    for (size_t i = 0; self->device && counted && i < counted->metric_count; i++) {
        const ht_metric *metric = &counted->metrics[i];
        if (strncmp(metric->name, counter, length) != 0)
            continue;
        if (!strcmp(metric->name + length, ".sum"))
            return metric->value;
        if (!strcmp(metric->name + length, ".avg") && !strncmp(counter, "sm__", 4))
            return metric->value * self->device->sm_count;
    }
    return NAN;
}

static void rule(const judge *self, const char *verdict, unsigned use, const char *label,
                 const char *sentence) {
    self->out->verdict = verdict;
    self->out->use = use;
    self->out->label = label;
    self->out->sentence = sentence;
}

static void abstain(const judge *self, const char *label, const char *reason) {
    self->out->label = label;
    self->out->not_diagnosed = reason;
}

static double ctas_of(const ht_shape *shape) {
    return (double)shape->grid[0] * shape->grid[1] * shape->grid[2];
}

static double sms_of(const judge *self) {
    return self->shape->available_sms ? self->shape->available_sms
           : self->device             ? self->device->sm_count
                                      : NAN;
}

static void measure_occupancy(const judge *self) {
    const ht_shape *shape = self->shape;
    double resident = shape->ctas_per_sm ? shape->ctas_per_sm : NAN;
    double slots = self->device && self->device->warps_per_sm ? self->device->warps_per_sm : NAN;
    double warps =
        ceil((double)shape->block[0] * shape->block[1] * shape->block[2] / HT_WARP_LANES);
    self->out->waves = ctas_of(shape) / sms_of(self) / resident;
    self->out->occupancy_pct = 100 * resident * warps / slots;
    self->out->achieved_occupancy_pct =
        100 * count_of(self, "sm__warps_active") / count_of(self, "sm__cycles_active") / slots;
}

static const char *say_occupancy(const judge *self) {
    const ht_row_diagnosis *out = self->out;
    if (!isfinite(out->waves) || !isfinite(out->occupancy_pct))
        return "";
    if (isfinite(out->achieved_occupancy_pct))
        return HT_SAY(self->arena,
                      " It runs in %.2f waves, at %.0f%% occupancy of a possible %.0f%%.",
                      out->waves, out->achieved_occupancy_pct, out->occupancy_pct);
    return HT_SAY(self->arena, " It runs in %.2f waves, at up to %.0f%% occupancy.", out->waves,
                  out->occupancy_pct);
}

// The same test as a traced launch's.
static bool is_at_dram_limit(const judge *self, double bytes) {
    ht_row_diagnosis *out = self->out;
    double peak = self->device ? ht_dram_bytes_per_ns(self->device) : NAN, floor_ns = bytes / peak;
    out->dram_bytes = bytes;
    out->dram_pct = 100 * floor_ns / self->ns;
    if (!ht_is_at_bandwidth(self->ns, floor_ns, ht_dram_reach_ns(floor_ns)))
        return false;
    out->max_speedup = fmax(self->ns / floor_ns, 1);
    rule(self, "bandwidth_bound", HT_USE_MISSING,
         HT_SAY(self->arena, "DRAM limit (%.0f%%)", fmin(out->dram_pct, 100)),
         HT_SAY(self->arena,
                "At the DRAM limit: %.1f MB a call, at %.0f%% of the peak. Only moving fewer bytes "
                "can help: fuse it with a neighbour, or do without it.",
                bytes / 1e6, fmin(out->dram_pct, 100)));
    return true;
}

static bool is_short(const judge *self) {
    if (self->ns <= SHORT_NS)
        rule(
            self, "launch_bound", HT_CAUSE_PROLOGUE, "too short",
            HT_SAY(self->arena,
                   "Too short to fill the GPU: most of its %s goes in starting and ending. Fuse it "
                   "with its neighbours.",
                   ht_figure_time(self->ns).text));
    return self->ns <= SHORT_NS;
}

static bool has_few_ctas(const judge *self) {
    double ctas = ctas_of(self->shape), sms = sms_of(self);
    if (ctas <= FEW_SMS * sms)
        rule(self, ht_use_name(HT_CAUSE_IDLE_SMS), HT_CAUSE_IDLE_SMS,
             ht_use_label(HT_CAUSE_IDLE_SMS),
             HT_SAY(self->arena, "It has %.0f CTA%s for %.0f SMs. Split its work further.", ctas,
                    ht_plural(ctas), sms));
    return ctas <= FEW_SMS * sms;
}

static const char *say_bytes(const judge *self) {
    double dram = self->out->dram_bytes, l2 = count_of(self, "lts__t_bytes");
    return HT_SAY(self->arena, "%.1f MB a call, at %.0f%% of DRAM's peak%s.", dram / 1e6,
                  self->out->dram_pct,
                  l2 > 2 * dram ? HT_SAY(self->arena, ", and %.1f MB through L2", l2 / 1e6) : "");
}

static void judge_by_counters(const judge *self) {
    ht_row_diagnosis *out = self->out;
    double cycles = ISSUES_A_CYCLE * count_of(self, "sm__cycles_active");
    double issue = count_of(self, "sm__inst_executed") / cycles;
    double tensor = count_of(self, "sm__pipe_tensor_cycles_active") / cycles;
    const char *dram = say_bytes(self);
    double l2_peak = HT_PORT_BYTES_PER_CYCLE * sms_of(self) * self->device->clock_khz / 1e6;
    double l2 = l2_peak > 0 ? count_of(self, "lts__t_bytes") / self->ns / l2_peak : NAN;
    double used = fmax(out->dram_pct / 100, fmax(l2, tensor));
    // Where the bytes are a small part of it, their time is no useful floor.
    out->max_speedup = used >= LEAST_FLOOR ? fmax(1 / used, 1) : NAN;
    if (100 * tensor >= HT_TENSOR_BOUND_PCT)
        rule(self, "tensor_bound", HT_USE_BUSY,
             HT_SAY(self->arena, "tensor bound (%.0f%%)", 100 * tensor),
             HT_SAY(self->arena, "The tensor cores are busy %.0f%% of the time.", 100 * tensor));
    else if (issue >= BUSY_ISSUE)
        rule(self, "instruction_bound", HT_CAUSE_EXPOSED_COMPUTE,
             HT_SAY(self->arena, "issue limit (%.0f%%)", 100 * issue),
             HT_SAY(self->arena,
                    "Its instructions take %.0f%% of the issue slots, and it moves %s Do less "
                    "arithmetic for each byte, as with wider accesses and simpler indices.",
                    100 * issue, dram));
    else
        rule(self, ht_use_name(HT_CAUSE_UNEXPLAINED), HT_CAUSE_UNEXPLAINED,
             HT_SAY(self->arena, "%.0f%% of DRAM rate", out->dram_pct),
             HT_SAY(self->arena, "It is at no limit that the counters show: it moves %s%s", dram,
                    out->achieved_occupancy_pct < FEW_WARPS_PCT
                        ? " It may have too few warps to hide their latency."
                        : ""));
}

static const char *find_note(const ht_part *part, ht_note_kind kind, const char *subject) {
    for (size_t i = 0; i < part->note_count; i++) {
        const ht_note *note = &part->notes[i];
        if (note->kind == kind &&
            (note->subject ? !strcmp(note->subject, subject) : kind != HT_NOTE_UNTRACED))
            return note->text;
    }
    return NULL;
}

static void judge_plain_kernel(const judge *self) {
    double dram = count_of(self, "dram__bytes_read") + count_of(self, "dram__bytes_write");
    if (!is_at_dram_limit(self, dram) && !is_short(self) && !has_few_ctas(self) && self->device &&
        isfinite(self->out->dram_pct))
        judge_by_counters(self);
    const char *occupancy = say_occupancy(self);
    if (self->out->verdict) {
        self->out->sentence = HT_SAY(self->arena, "%s%s", self->out->sentence, occupancy);
        return;
    }
    const char *why = self->shape->not_counted;
    why = why ? why : find_note(self->row->part, HT_NOTE_METRICS_UNAVAILABLE, self->row->symbol);
    abstain(self, "no counters",
            HT_SAY(self->arena, "it has no tensor work, and no counters to give its bandwidth: %s",
                   why ? why : "record with --metrics"));
    self->out->sentence = *occupancy ? occupancy + 1 : NULL;
}

static void judge_copy(const judge *self) {
    const ht_summary_row *row = self->row;
    bool sets = !strcmp(row->symbol, "memset"), stays = !strcmp(row->symbol, "device to device");
    self->out->floor_is_estimated = true;
    if (((sets || stays) && is_at_dram_limit(self, (1 + stays) * row->bytes)) || is_short(self))
        return;
    rule(self, "transfer", HT_USE_MISSING, HT_SAY(self->arena, "%.0f GB/s", row->bytes / self->ns),
         HT_SAY(self->arena, "It moves %.1f MB a call, at %.0f GB/s.", row->bytes / 1e6,
                row->bytes / self->ns));
}

void ht_judge_untraced(const ht_summary_row *row, ht_row_diagnosis *diagnosis, ht_arena *arena) {
    const ht_shape *shape = row->shape;
    judge self = {row, shape, NULL, diagnosis, arena, row->mean_ns};
    for (size_t i = 0; i < row->part->device_count; i++)
        if (!shape || row->part->devices[i].ordinal == shape->device)
            self.device = &row->part->devices[i];
    bool is_mixed = row->shape_count > 1 || (shape && shape->flags & HT_SHAPE_MIXED);
    if (shape && !is_mixed)
        measure_occupancy(&self);
    const char *refusal = shape && shape->not_traced
                              ? shape->not_traced
                              : find_note(row->part, HT_NOTE_UNTRACED, row->symbol);
    if (isnan(self.ns))
        abstain(&self, "not timed",
                "the timeline has none of its launches; record with --timeline full");
    else if (row->class == HT_CLASS_COLLECTIVE)
        rule(&self, "collective", HT_USE_MISSING,
             isnan(row->overlap_pct) ? "collective"
                                     : HT_SAY(arena, "collective, %.0f%% hidden", row->overlap_pct),
             "A collective: its time includes waiting for the other ranks.");
    else if (row->class == HT_CLASS_COPY)
        judge_copy(&self);
    else if (shape ? shape->flags & HT_SHAPE_HAS_PIPELINE : refusal != NULL)
        abstain(&self, "not traced",
                refusal ? refusal : "none of its launches was chosen for tracing");
    else if (shape && !is_mixed)
        judge_plain_kernel(&self);
    else if (is_short(&self))
        return;
    else if (shape)
        abstain(&self, "many shapes", "it has no tensor work, and too many shapes to count each");
    else
        abstain(&self, "not traced", "it was not traced, and the trace has no record of its shape");
}
