// What slows a loop of WGMMAs, as far as the kernel's description shows it.
#include "patch/warnings/checks.h"

#include "format/code.h"
#include "format/site_sass.h"

enum {
    SHARED_BYTES_PER_CYCLE = 128,
};

// How much longer than their math a loop's WGMMAs must take to be called narrow.
static const double NARROW = 1.25;

#define TELL(...) ((const char *)ht_must(ht_arena_printf(arena, __VA_ARGS__)))

static ht_code_place place_of_work(const ht_site *batch, const ht_work *work) {
    return (ht_code_place){batch->offset, work->frames, work->frame_count};
}

static void check_spills(ht_kernel *kernel, const ht_site *batch, ht_arena *arena) {
    ht_work_total spills = ht_loop_work(kernel, batch->loop, HT_WORK_SPILL);
    if (!spills.count)
        return;
    ht_warning warning = {HT_WARNING_SPILLS_IN_LOOP, ht_site_place(batch),
                          .cause = place_of_work(batch, spills.heaviest)};
    warning.text =
        TELL("The loop of these WGMMAs has %u load%s of local memory, which is where "
             "registers spill to. The kernel has %u registers a thread.",
             spills.count, spills.count == 1 ? " or store" : "s and stores", kernel->registers);
    warning.advice = "Keep fewer values alive across the loop, use a smaller tile, or give the "
                     "consumers more registers with setmaxnreg.";
    ht_warn(kernel, warning, arena);
}

// One WGMMA that is waited for at once may be all that the source asks for. Two in a row are not.
static bool starts_series(const ht_kernel *kernel, const ht_site *batch) {
    const ht_site *next = batch + 2;
    return next < kernel->sites + kernel->site_count && batch[1].kind == HT_SITE_WGMMA_WAIT &&
           (batch->flags & next->flags & HT_SITE_SERIALIZED) && next->loop == batch->loop;
}

static void warn_of_series(ht_kernel *kernel, const ht_site *batch, ht_arena *arena) {
    ht_serializer serializer = ht_serializer_of(kernel, batch);
    ht_warning warning = {HT_WARNING_SERIALIZED_WGMMA, ht_site_place(batch),
                          .text = "Each of these WGMMAs is waited for before the next starts, so "
                                  "the tensor cores idle in between."};
    const char *where = "";
    if (serializer.work && serializer.work->frame_count) {
        warning.cause = place_of_work(batch, serializer.work);
        where = TELL(" at %s", ht_place_name(kernel, warning.cause, arena));
    }
    switch (serializer.kind) {
    case HT_SERIALIZER_CALL:
        warning.advice = TELL("The likely cause is the call%s, such as an assert or a printf. "
                              "Remove or inline it; -DNDEBUG removes asserts.",
                              where);
        break;
    case HT_SERIALIZER_SPILLS:
        warning.advice = "The likely cause is a lack of registers: the kernel spills.";
        break;
    case HT_SERIALIZER_ACCUMULATOR_USE:
        warning.advice = TELL("The likely cause is the use of an accumulator%s. Touch "
                              "accumulators only after the wait for their WGMMAs.",
                              where);
        break;
    default:
        warning.advice = "Issue several WGMMAs before one wait. If the source does, ptxas says why "
                         "it serialized them, under \"Potential Performance Loss\".";
    }
    ht_warn(kernel, warning, arena);
}

// A WGMMA takes the longer of its math and its reads of shared memory.
static void check_width(ht_kernel *kernel, uint32_t loop, ht_arena *arena) {
    const ht_site *worst = NULL;
    double math = 0, taken = 0, most_lost = 0;
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        double lost = (double)site->shared_bytes / SHARED_BYTES_PER_CYCLE - site->tensor_cycles;
        if (site->loop != loop)
            continue;
        math += site->tensor_cycles;
        taken += site->tensor_cycles + HT_MAX(lost, 0);
        worst = lost > most_lost ? site : worst;
        most_lost = HT_MAX(lost, most_lost);
    }
    if (!worst || taken < NARROW * math)
        return;
    ht_warning warning = {HT_WARNING_NARROW_WGMMA, ht_site_place(worst),
                          .advice = "Use an n of 64 or more, or keep A in registers. It costs "
                                    "nothing if memory is the kernel's limit anyway."};
    ht_site named = *worst;
    ht_site_read_sass(&named);
    warning.text = TELL("These WGMMAs (%s) take longer to read their operands from shared memory "
                        "than to multiply them, so their loop can keep the tensor cores at most "
                        "%.0f%% busy.",
                        named.shape, 100 * math / taken);
    ht_warn(kernel, warning, arena);
}

// A loop over tiles may have WGMMAs of its own, peeled off the main loop.
static bool holds_main_loop(const ht_kernel *kernel, uint32_t loop) {
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++)
        if (site->mma_count && site->loop != loop && ht_loop_holds(kernel, loop, site->loop))
            return true;
    return false;
}

void ht_check_main_loops(ht_kernel *kernel, ht_arena *arena) {
    bool *is_done = HT_NEW(arena, bool, kernel->loop_count + 1), is_serialized = false;
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        if (!site->mma_count)
            continue;
        // The compiler serializes a whole function, so once is enough.
        if (!is_serialized && (is_serialized = starts_series(kernel, site)))
            warn_of_series(kernel, site, arena);
        if (!site->loop || is_done[site->loop])
            continue;
        is_done[site->loop] = true;
        if (holds_main_loop(kernel, site->loop))
            continue;
        check_spills(kernel, site, arena);
        check_width(kernel, site->loop, arena);
    }
}
