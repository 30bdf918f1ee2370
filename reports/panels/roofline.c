#include "panels/roofline.h"

#include <math.h>

#define DRAM_PAINT ht_paint_of_use(HT_CAUSE_MEMORY_BOUND)
#define L2_PAINT HT_PAINT_FULL

typedef struct plotter {
    ht_voice voice;
    const ht_analysis *analysis;
    double low[2], high[2]; // of each axis, as powers of ten
    ht_roofline_plot plot;
} plotter;

static void add_limits(plotter *self) {
    const ht_analysis *analysis = self->analysis;
    ht_voice voice = self->voice;
    const ht_plot_key keys[HT_LIMIT_KIND_COUNT] = {
        [HT_LIMIT_BY_TENSOR] = {HT_PAINT_BUSY, HT_MEASURED, "Tensor cores", NULL},
        [HT_LIMIT_BY_DRAM] = {DRAM_PAINT, analysis->bytes.dram_measured ? HT_MEASURED : HT_INFERRED,
                              "DRAM", NULL},
        [HT_LIMIT_BY_L2] = {L2_PAINT, HT_INFERRED, "L2", NULL},
        [HT_LIMIT_BY_SHARED] = {HT_PAINT_EPILOGUE, HT_MEASURED, "Shared memory", NULL},
    };
    const char *launch = isnan(analysis->untraced_duration_ns) ? "This launch" : "Untraced";
    *HT_PUSH(voice.arena, self->plot.limits, self->plot.limit_count) =
        (ht_limit_bar){{HT_PAINT_BARRIER, HT_MEASURED, launch,
                        ht_voice_figure(voice, ht_format_ns(analysis->roofline.ns))},
                       1,
                       false};
    for (ht_limit limit = 0; limit < HT_LIMIT_KIND_COUNT; limit++) {
        double ns = analysis->floor.limit_ns[limit];
        ht_limit_bar bar = {keys[limit], fmin(ns / analysis->roofline.ns, 1),
                            !isnan(analysis->floor.ns) && analysis->floor.limit == limit};
        bar.key.text =
            HT_WORDS(voice, "%s%s", bar.key.certainty == HT_INFERRED && ns > 0 ? "about " : "",
                     ht_format_ns(ns).text);
        if (isnan(ns))
            bar.key = (ht_plot_key){HT_PAINT_MISSING, HT_MISSING, bar.key.label, "not known"};
        *HT_PUSH(voice.arena, self->plot.limits, self->plot.limit_count) = bar;
    }
}

static double place(const plotter *self, int axis, double value) {
    return (log10(value) - self->low[axis]) / (self->high[axis] - self->low[axis]);
}

static void add_ticks(plotter *self, int axis, ht_plot_tick **ticks, size_t *count) {
    for (int power = (int)ceil(self->low[axis]); power <= self->high[axis]; power++) {
        double value = pow(10, power);
        const char *label = power < 0 ? HT_WORDS(self->voice, "%g", value)
                                      : ht_voice_figure(self->voice, ht_format_count(value));
        *HT_PUSH(self->voice.arena, *ticks, *count) =
            (ht_plot_tick){place(self, axis, value), label};
    }
}

static const char *say_rate(ht_voice voice, double tflops) {
    return HT_WORDS(voice, "%.*f TFLOP/s", tflops < 100, tflops);
}

static void add_level_line(plotter *self, ht_plot_key key, double from, double tflops) {
    double y = place(self, 1, tflops);
    key.text = say_rate(self->voice, tflops);
    *HT_PUSH(self->voice.arena, self->plot.lines, self->plot.line_count) =
        (ht_plot_line){key, {from, y}, {1, y}};
}

// A memory's slope up to the roof, and the launch's point for its bytes.
static void add_memory(plotter *self, ht_plot_key key, const char *slope, double bytes_per_ns,
                       double bytes, bool rate_known) {
    const ht_roofline *roof = &self->analysis->roofline;
    ht_voice voice = self->voice;
    double rate = bytes_per_ns / 1e3, peak = roof->peak_flops_per_ns / 1e3;
    double first = fmax(pow(10, self->low[0]), pow(10, self->low[1]) / rate);
    if (rate > 0)
        *HT_PUSH(voice.arena, self->plot.lines, self->plot.line_count) =
            (ht_plot_line){{key.paint, rate_known ? HT_MEASURED : HT_INFERRED, slope,
                            HT_WORDS(voice, "%s%.2f TB/s", rate_known ? "" : "about ", rate)},
                           {place(self, 0, first), place(self, 1, first * rate)},
                           {place(self, 0, peak / rate), place(self, 1, peak)}};
    if (!(bytes > 0))
        return;
    double radius = self->plot.point_count ? 4 : 6.5, intensity = roof->flops / bytes;
    key.label = HT_WORDS(voice, "By its %s bytes", key.label);
    key.text = HT_WORDS(voice, "%s%.*f FLOP/B", key.certainty == HT_INFERRED ? "about " : "",
                        intensity < 100, intensity);
    *HT_PUSH(voice.arena, self->plot.points, self->plot.point_count) = (ht_plot_point){
        key, {place(self, 0, intensity), place(self, 1, roof->flops / roof->ns / 1e3)}, radius};
}

// Wide enough for both ridges and both points. NAN, for what is not known, has no say.
static void choose_axes(plotter *self) {
    const ht_roofline *roof = &self->analysis->roofline;
    const ht_bytes_moved *bytes = &self->analysis->bytes;
    const double marks[] = {roof->peak_flops_per_ns / roof->dram_bytes_per_ns,
                            roof->peak_flops_per_ns / roof->port_bytes_per_ns,
                            roof->flops / bytes->dram, roof->flops / bytes->through_l2};
    double least = 100, most = 100;
    for (size_t i = 0; i < HT_COUNT(marks); i++) {
        least = isfinite(marks[i]) ? fmin(least, marks[i]) : least;
        most = isfinite(marks[i]) ? fmax(most, marks[i]) : most;
    }
    self->low[0] = floor(log10(least / 2));
    self->high[0] = log10(most * 4);
    self->low[1] =
        floor(log10(fmin(roof->flops / roof->ns / 2, roof->peak_flops_per_ns / 10) / 1e3));
    self->high[1] = log10(2 * roof->peak_flops_per_ns / 1e3);
}

ht_roofline_plot ht_roofline_of(ht_voice voice, const ht_analysis *analysis) {
    const ht_roofline *roof = &analysis->roofline;
    const ht_bytes_moved *bytes = &analysis->bytes;
    plotter self = {.voice = voice, .analysis = analysis};
    if (!analysis->verdict || !(roof->flops > 0 && roof->peak_flops_per_ns > 0 && roof->ns > 0))
        return self.plot;
    add_limits(&self);
    choose_axes(&self);
    add_ticks(&self, 0, &self.plot.across, &self.plot.across_count);
    add_ticks(&self, 1, &self.plot.up, &self.plot.up_count);
    double ridge = roof->peak_flops_per_ns / fmax(roof->dram_bytes_per_ns, roof->port_bytes_per_ns);
    add_level_line(&self, (ht_plot_key){HT_PAINT_BUSY, HT_MEASURED, "Tensor cores' peak", NULL},
                   isfinite(ridge) ? place(&self, 0, ridge) : 0, roof->peak_flops_per_ns / 1e3);
    add_memory(
        &self,
        (ht_plot_key){DRAM_PAINT, bytes->dram_measured ? HT_MEASURED : HT_INFERRED, "DRAM", NULL},
        "DRAM's peak", roof->dram_bytes_per_ns, bytes->dram, true);
    add_memory(&self, (ht_plot_key){L2_PAINT, HT_MEASURED, "L2", NULL}, "SMs' intake",
               roof->port_bytes_per_ns, bytes->through_l2, false);
    add_level_line(&self,
                   (ht_plot_key){HT_PAINT_BARRIER, HT_MEASURED, self.plot.limits->key.label, NULL},
                   0, roof->flops / roof->ns / 1e3);
    if (!self.plot.point_count)
        self.plot.note =
            "Its bytes were not recorded, so the launch lies somewhere on the grey line.";
    else if (bytes->dram == 0)
        self.plot.note = "Its data may all stay in L2, so it has no point for DRAM.";
    return self.plot;
}
