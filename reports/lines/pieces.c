// The marked launch only says where in a stretch the time went. Which stretches were exposed, and
// in which parts, is still the plain launch's: each is cut as the marked runs of about its length
// were.
#include "lines/pieces.h"

#include <math.h>

#include "lines/paths.h"

enum {
    MOST_EVENTS = 1 << 16, // once it has read so many, it begins no other warp
    MOST_SAMPLES = 256,    // runs, for one stretch
    MARK_CYCLES = 40,      // that each may add
};

static const double ALIKE = 1.25; // lengths

// From the end of one event to the beginning of the next.
typedef struct piece {
    uint32_t from, to;
    uint64_t cycles;
} piece;

// The pieces from one real site to the next.
typedef struct run {
    piece whole;
    const piece *pieces;
    uint32_t count;
} run;

typedef struct cutter {
    const ht_kernel *kernel;
    uint32_t *sites; // the marked kernel's, by the plain one's
    run *runs;
    uint32_t run_count;
    ht_arena arena;
} cutter;

static bool match_sites(cutter *cut, const ht_kernel *plain) {
    const ht_kernel *marked = cut->kernel;
    cut->sites = HT_NEW(&cut->arena, uint32_t, plain->site_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < marked->site_count; i++) {
        if (marked->sites[i].kind == HT_SITE_MARK)
            continue;
        if (count == plain->site_count || plain->sites[count].offset != marked->sites[i].offset)
            return false;
        cut->sites[count++] = i;
    }
    return count == plain->site_count && plain->file_count == marked->file_count;
}

static void add_runs(cutter *cut, const ht_warp *warp, const ht_event *events) {
    piece *pieces = HT_NEW(&cut->arena, piece, warp->event_count + 1);
    run open = {.whole.from = HT_NONE, .pieces = pieces};
    for (uint32_t i = 0; i <= warp->event_count; i++) {
        bool is_last = i == warp->event_count;
        uint64_t begin = i ? events[i - 1].end : warp->entry_clock;
        uint64_t end = is_last ? warp->exit_clock : events[i].begin;
        pieces[i] = (piece){i ? events[i - 1].site : HT_NONE, is_last ? HT_NONE : events[i].site,
                            HT_MIN(HT_MAX(end, begin) - begin, (uint64_t)UINT32_MAX)};
        open.whole.cycles += pieces[i].cycles;
        open.whole.to = pieces[i].to;
        open.count++;
        if (ht_is_mark(cut->kernel, open.whole.to))
            continue;
        if (open.pieces > pieces || !warp->lost_records)
            *HT_PUSH(&cut->arena, cut->runs, cut->run_count) = open;
        open = (run){.whole.from = open.whole.to, .pieces = pieces + i + 1};
    }
}

static bool read_runs(cutter *cut, ht_trace *trace, const ht_traced_launch *marked) {
    const ht_warp *warps = ht_trace_warps(trace, marked, NULL);
    for (uint64_t i = 0, read = 0; warps && i < marked->warp_count && read < MOST_EVENTS; i++) {
        if (!warps[i].event_count || !(warps[i].flags & HT_WARP_EXITED))
            continue;
        ht_event *events = HT_NEW(&cut->arena, ht_event, warps[i].event_count);
        if (!ht_trace_events(trace, marked, i, 1, events, NULL))
            return false;
        add_runs(cut, &warps[i], events);
        read += warps[i].event_count;
    }
    return cut->run_count;
}

static bool is_like(const run *other, const ht_stretch *stretch) {
    if (other->whole.from != stretch->from || other->whole.to != stretch->to)
        return false;
    double own = (double)stretch->cycles / (double)stretch->runs;
    double theirs = (double)other->whole.cycles;
    return theirs * ALIKE > own && theirs < own * ALIKE + other->count * MARK_CYCLES;
}

// In the stretch's first `share`, from 0 to 1.
static double exposed_until(const ht_stretch *stretch, double share) {
    double parts = share * HT_STRETCH_PARTS, sum = 0;
    for (int part = 0; part < HT_STRETCH_PARTS && part < parts; part++)
        sum += (double)stretch->exposed_in[part] * fmin(parts - part, 1);
    return sum;
}

// The run stands for `weight` of the stretch.
static void add_pieces(ht_exposure *into, const ht_stretch *stretch, const run *like,
                       double weight) {
    double at = 0;
    uint64_t given = 0;
    for (const piece *own = like->pieces; own < like->pieces + like->count; own++) {
        if (!own->cycles)
            continue;
        ht_stretch *sum =
            ht_exposure_stretch(into, stretch->cause, own->from, own->to, (ht_time)own->cycles);
        sum->runs++;
        sum->cycles += own->cycles;
        sum->crowd += (stretch->crowd + stretch->runs / 2) / stretch->runs;
        for (int part = 0; part < HT_STRETCH_PARTS; part++) {
            at += (double)own->cycles / (double)like->whole.cycles / HT_STRETCH_PARTS;
            uint64_t exposed = (uint64_t)llround(weight * exposed_until(stretch, at)) - given;
            sum->exposed_in[part] += exposed;
            sum->exposed += exposed;
            given += exposed;
        }
    }
}

// Returns false if the marked launch has nothing to say of it.
static bool cut_stretch(const cutter *cut, const ht_stretch *stretch, ht_exposure *into) {
    uint32_t alike = 0, marked = 0;
    for (uint32_t i = 0; !stretch->is_span && i < cut->run_count; i++)
        if (is_like(&cut->runs[i], stretch)) {
            alike++;
            marked += cut->runs[i].count > 1;
        }
    uint32_t stride = alike / MOST_SAMPLES + 1, samples = (alike + stride - 1) / stride;
    for (uint32_t i = 0, seen = 0; marked && i < cut->run_count; i++)
        if (is_like(&cut->runs[i], stretch) && seen++ % stride == 0)
            add_pieces(into, stretch, &cut->runs[i], 1.0 / samples);
    return marked;
}

static uint32_t marked_site(const cutter *cut, uint32_t site) {
    return site == HT_NONE ? HT_NONE : cut->sites[site];
}

static void cut_all(const cutter *cut, ht_exposure *exposure) {
    ht_exposure pieces = {0};
    for (uint32_t i = 0; i < exposure->count; i++) {
        ht_stretch stretch = exposure->stretches[i];
        stretch.from = marked_site(cut, stretch.from);
        stretch.to = marked_site(cut, stretch.to);
        ht_time length = stretch.is_span ? 0 : (ht_time)(stretch.cycles / stretch.runs);
        if (!cut_stretch(cut, &stretch, &pieces))
            ht_stretch_add(
                ht_exposure_stretch(&pieces, stretch.cause, stretch.from, stretch.to, length),
                &stretch);
    }
    for (ht_cause cause = 0; cause < HT_CAUSE_COUNT; cause++)
        pieces.totals[cause] = exposure->totals[cause];
    ht_exposure_free(exposure);
    *exposure = pieces;
}

bool ht_exposure_cut(ht_exposure *exposure, ht_trace *trace, const ht_traced_launch *launch,
                     ht_kernel *marked) {
    if (!launch->marked || !exposure->count)
        return false;
    cutter cut = {.kernel = launch->marked->kernel};
    bool ok = match_sites(&cut, launch->kernel) && read_runs(&cut, trace, launch->marked);
    if (ok) {
        cut_all(&cut, exposure);
        *marked = *cut.kernel;
        marked->files = launch->kernel->files; // with what --source-dir has found
    }
    ht_arena_free(&cut.arena);
    return ok;
}
