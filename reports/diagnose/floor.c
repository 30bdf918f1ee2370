#include <math.h>

#include "diagnose/counters.h"
#include "diagnose/parts.h"

const char *ht_limit_name(ht_limit limit) {
    static const char *const names[] = {"tensor", "dram", "l2", "shared"};
    return names[limit];
}

const char *ht_limit_label(ht_limit limit) {
    static const char *const labels[] = {"the tensor cores", "DRAM", "L2", "shared memory"};
    return labels[limit];
}

// An operand has a multiple of 64 rows, or of a WGMMA's n. A multicast box with other rows is one
// CTA's slice of what the cluster loads together.
static uint32_t slices_of(const ht_analysis *analysis, uint32_t tensor) {
    enum {
        WGMMA_M = 64
    };
    const ht_kernel *kernel = analysis->launch->kernel;
    const ht_launch *launch = &analysis->launch->launch;
    uint32_t rows = launch->tensors[tensor].box[1], slices = 1;
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        const ht_site *site = &kernel->sites[i];
        if (site->mma_n && rows % site->mma_n == 0)
            return 1;
        if (site->kind == HT_SITE_TMA_LOAD && analysis->model->traffic.sites[i].tensor == tensor)
            slices = HT_MAX(slices, ht_load_receivers(launch, site));
    }
    return rows > 1 && rows % WGMMA_M ? slices : 1;
}

// How much of the boxes that cover a tensor lies inside it.
static double inside_share(const ht_analysis *analysis, uint32_t index) {
    const ht_tensor *tensor = &analysis->launch->launch.tensors[index];
    double share = 1;
    for (uint32_t axis = 0; tensor->kind == HT_TENSOR_TILED_MAP && axis < tensor->rank; axis++) {
        double extent = (double)tensor->extents[axis], box = tensor->box[axis];
        box *= axis == 1 ? slices_of(analysis, index) : 1;
        if (extent && box)
            share *= extent / (ceil(extent / box) * box);
    }
    return share;
}

// A pointer's tensor ends, at the latest, where its allocation does or the next one begins.
static double size_of(const ht_launch *launch, const ht_tensor *tensor) {
    uint64_t mapped = 0, room = tensor->allocation_bytes;
    for (const ht_tensor *at = launch->tensors; at < launch->tensors + launch->tensor_count; at++) {
        if (at->address == tensor->address)
            mapped = HT_MAX(mapped, at->bytes);
        else if (at->address > tensor->address)
            room = HT_MIN(room, at->address - tensor->address);
    }
    return (double)(mapped ? mapped : room);
}

// Each tensor gives what is asked of it, up to its size. Bytes whose tensor is not known may come
// from any that nothing else was asked of. Returns whether that is so of most.
static bool weigh_tensors(ht_analysis *analysis, const ht_tally *tally, double scale) {
    const ht_launch *launch = &analysis->launch->launch;
    ht_bytes_moved *bytes = &analysis->bytes;
    double homeless = bytes->through_l2 = bytes->loaded + bytes->stored, unclaimed = 0, needed = 0;
    for (uint32_t i = 0; i < launch->tensor_count; i++) {
        const ht_tensor *tensor = &launch->tensors[i];
        double asked = 0;
        bool first = true;
        for (uint32_t j = 0; j < launch->tensor_count; j++) {
            if (launch->tensors[j].address != tensor->address)
                continue;
            first &= j >= i;
            asked += scale * (double)(tally->tensors[j].loaded + tally->tensors[j].stored) *
                     inside_share(analysis, j);
        }
        double own = scale * (double)(tally->tensors[i].loaded + tally->tensors[i].stored);
        homeless -= own;
        bytes->through_l2 -= own * (1 - inside_share(analysis, i));
        needed += first ? fmin(asked, size_of(launch, tensor)) : 0;
        unclaimed += first && !asked ? size_of(launch, tensor) : 0;
        if (tally->tensors[i].loaded && tensor->is_map && tensor->rank > 1 && tally->tensor_cycles)
            analysis->padding_pct =
                fmax(analysis->padding_pct, 100 * (1 - inside_share(analysis, i)));
    }
    // An operand that comes with no map may be padded unseen.
    if (!analysis->padding_pct &&
        ht_loop_work(analysis->launch->kernel, 0, HT_WORK_ASYNC_COPY).count)
        analysis->padding_pct = NAN;
    needed += fmin(fmax(homeless, 0), unclaimed);
    bytes->needed = needed > 0 ? needed : NAN;
    return 2 * homeless > bytes->through_l2;
}

// An outline shows no copy, so each tensor that has a map is taken to be moved, and all of it.
static void weigh_maps(ht_analysis *analysis) {
    const ht_launch *launch = &analysis->launch->launch;
    double needed = 0;
    for (const ht_tensor *at = launch->tensors; at < launch->tensors + launch->tensor_count; at++) {
        bool first = at->is_map;
        for (const ht_tensor *other = launch->tensors; other < at; other++)
            first &= !other->is_map || other->address != at->address;
        needed += first ? size_of(launch, at) : 0;
    }
    analysis->bytes.needed = needed > 0 ? needed : NAN;
}

static bool l2_is_at_ease(const ht_analysis *analysis) {
    const ht_roofline *roof = &analysis->roofline;
    return analysis->bytes.through_l2 < HT_L2_AT_EASE * roof->port_bytes_per_ns * roof->ns;
}

// What fits in L2 may all be there from before, or none of it; what does not has pushed itself out.
// Loads that queue although L2 has rate to spare come from further away.
static double estimate_dram(const ht_analysis *analysis, double queued_share) {
    const ht_roofline *roof = &analysis->roofline;
    double needed = analysis->bytes.needed, l2 = analysis->launch->device->l2_bytes;
    bool from_afar = queued_share >= HT_QUEUED_SHARE && l2_is_at_ease(analysis);
    double most = roof->dram_bytes_per_ns * roof->ns;
    if ((needed > HT_L2_HOLDS * l2 || from_afar) && needed <= most)
        return needed;
    // With more than DRAM could have brought, the sizes are too large and say nothing.
    return needed - l2 <= most ? fmax(needed - l2, 0) : NAN;
}

static bool knows_every_load(const ht_model *model) {
    const ht_kernel *kernel = model->layout.launch->kernel;
    for (uint32_t i = 0; i < kernel->site_count; i++)
        if (kernel->sites[i].kind == HT_SITE_TMA_LOAD && !model->traffic.sites[i].bytes)
            return false;
    return true;
}

static void count_bytes(ht_analysis *analysis, const ht_tally *tally, const ht_accounts *accounts) {
    ht_bytes_moved *bytes = &analysis->bytes;
    double scale = tally->tensor_cycles ? analysis->roofline.flops / tally->flops
                                        : 100 / analysis->coverage_pct;
    scale = analysis->coverage_pct == 100 ? 1 : scale;
    bool guessed = false, known = !tally->unknown_copies || knows_every_load(analysis->model);
    if (tally->loaded + tally->stored > 0 && known && isfinite(scale)) {
        bytes->loaded = round(scale * tally->loaded);
        bytes->stored = round(scale * tally->stored);
        guessed = weigh_tensors(analysis, tally, scale);
        bytes->stored = tally->unknown_copies ? NAN : bytes->stored;
    }
    if (ht_model_is_outline(analysis->model))
        weigh_maps(analysis);
    double queued = ht_accounts_mean(accounts, HT_CAUSE_MEMORY_BOUND) / (double)analysis->duration;
    ht_counters counters = ht_counters_read(analysis, &analysis->arena);
    // Tensors can lie behind tables of pointers, where no parameter shows their sizes. With that in
    // doubt, DRAM's own count stands for them if L2 spared it little.
    double peak_bytes = analysis->roofline.dram_bytes_per_ns * analysis->roofline.ns;
    if (guessed && queued >= HT_QUEUED_SHARE && !(HT_FAR_FROM_FLOOR * bytes->needed > peak_bytes))
        bytes->needed = counters.same_work && 2 * counters.dram_bytes > bytes->through_l2
                            ? counters.dram_bytes
                            : NAN;
    bytes->dram_measured = counters.same_work && !isnan(counters.dram_bytes);
    bytes->dram = bytes->dram_measured ? counters.dram_bytes
                                       : estimate_dram(analysis, tally->tensor_cycles ? queued : 1);
}

static void draw_roof(ht_analysis *analysis, const ht_tally *tally) {
    const ht_device *device = analysis->launch->device;
    double flops = analysis->tflops * 1e3 * analysis->duration_ns;
    double dram = ht_dram_bytes_per_ns(device);
    double peak_cycles = analysis->tensor_busy_cycles * tally->peak_cycles / tally->tensor_cycles;
    analysis->roofline = (ht_roofline){
        .flops = flops,
        .ns = isnan(analysis->untraced_duration_ns) ? analysis->duration_ns
                                                    : analysis->untraced_duration_ns,
        .peak_flops_per_ns = flops / peak_cycles * analysis->cycles_per_ns,
        .dram_bytes_per_ns = dram,
        .port_bytes_per_ns = HT_PORT_BYTES_PER_CYCLE * analysis->sm_count * analysis->cycles_per_ns,
    };
}

// DRAM need not give what was in L2, nor anything twice.
static double unavoidable_dram(const ht_bytes_moved *bytes) {
    return isnan(bytes->needed) || isnan(bytes->dram) ? NAN : fmin(bytes->needed, bytes->dram);
}

double ht_dram_reach_ns(double floor_ns) {
    return HT_FIRST_BYTES_NS + floor_ns / HT_DRAM_REACH;
}

bool ht_is_at_bandwidth(double ns, double floor_ns, double reach_ns) {
    return ns <= HT_FAR_FROM_FLOOR * floor_ns && ns <= HT_NEAR_REACH * reach_ns;
}

// Of the rings' fills, a multicast once for each SM; NAN if they are not known.
static double landed_bytes(const ht_analysis *analysis) {
    double bytes = 0;
    for (uint32_t i = 0; i < analysis->ring_count; i++)
        bytes += (double)analysis->rings[i].fills * analysis->model->structure.rings[i].stage_bytes;
    return bytes ? bytes * 100 / analysis->coverage_pct : NAN;
}

double ht_excess_intake(const ht_analysis *analysis) {
    double intake = landed_bytes(analysis) / analysis->sm_count / analysis->tensor_busy_cycles;
    return intake > HT_NEAR_REACH * HT_PORT_BYTES_PER_CYCLE ? intake : NAN;
}

double ht_landing_ns(const ht_analysis *analysis, double growth) {
    return HT_FIRST_BYTES_NS +
           growth * landed_bytes(analysis) / (HT_PORT_REACH * analysis->roofline.port_bytes_per_ns);
}

double ht_reachable_ns(const ht_analysis *analysis, bool with_less_traffic) {
    const ht_bytes_moved *bytes = &analysis->bytes;
    double dram = with_less_traffic ? unavoidable_dram(bytes) : bytes->dram;
    double l2 = with_less_traffic ? bytes->needed : bytes->through_l2;
    double l2_time = HT_FIRST_BYTES_NS + l2 / (HT_L2_REACH * analysis->roofline.port_bytes_per_ns);
    if (!with_less_traffic)
        l2_time = fmax(l2_time, ht_landing_ns(analysis, 1));
    if (l2 > analysis->roofline.port_bytes_per_ns * analysis->roofline.ns)
        l2_time = NAN; // the launch itself shows that count to be too high
    double dram_time = ht_dram_reach_ns(dram / analysis->roofline.dram_bytes_per_ns);
    return fmax(fmax(dram_time, l2_time), analysis->floor.ns);
}

bool ht_has_no_bytes_to_shed(const ht_analysis *analysis) {
    const ht_bytes_moved *bytes = &analysis->bytes;
    return analysis->floor.limit == HT_LIMIT_BY_DRAM &&
           bytes->dram <= HT_LITTLE_REUSE * bytes->needed && l2_is_at_ease(analysis);
}

static void lay_floor(ht_analysis *analysis, const ht_tally *tally, const ht_accounts *accounts) {
    const ht_roofline *roof = &analysis->roofline;
    const ht_bytes_moved *bytes = &analysis->bytes;
    ht_floor *floor = &analysis->floor;
    double math =
        roof->flops / roof->peak_flops_per_ns * (1 - fmax(analysis->padding_pct, 0) / 100);
    // The traced launch may have had a slower clock than the untraced ones.
    if (math > roof->ns - HT_FIRST_BYTES_NS)
        math = fmin(math,
                    fmax(roof->ns - HT_FIRST_BYTES_NS, roof->ns * analysis->tensor_busy_pct / 100));
    floor->limit_ns[HT_LIMIT_BY_TENSOR] = math;
    floor->limit_ns[HT_LIMIT_BY_DRAM] = unavoidable_dram(bytes) / roof->dram_bytes_per_ns;
    floor->limit_ns[HT_LIMIT_BY_L2] = bytes->needed / roof->port_bytes_per_ns;
    floor->limit_ns[HT_LIMIT_BY_SHARED] = math * tally->least_read_cycles / tally->tensor_cycles;
    // A kernel that waits for memory has a floor that only its bytes can give.
    if (isnan(floor->limit_ns[HT_LIMIT_BY_DRAM]) &&
        ht_accounts_mean(accounts, HT_CAUSE_MEMORY_BOUND) >=
            HT_QUEUED_SHARE * (double)analysis->duration)
        return;
    for (ht_limit limit = 0; limit < HT_LIMIT_KIND_COUNT; limit++) {
        if (floor->limit_ns[limit] > 0 && !(floor->limit_ns[limit] <= floor->ns)) {
            floor->ns = floor->limit_ns[limit];
            floor->limit = limit;
        }
    }
    floor->ns = floor->ns > roof->ns ? roof->ns : floor->ns;
    floor->max_speedup = round(roof->ns / floor->ns * 1e4) / 1e4;
    floor->estimated =
        floor->limit == HT_LIMIT_BY_DRAM ? !bytes->dram_measured : floor->limit == HT_LIMIT_BY_L2;
    floor->at_bandwidth = (floor->limit == HT_LIMIT_BY_DRAM || floor->limit == HT_LIMIT_BY_L2) &&
                          ht_is_at_bandwidth(roof->ns, floor->ns, ht_reachable_ns(analysis, true));
}

void ht_floor_find(ht_analysis *analysis, const ht_tally *tally, const ht_accounts *accounts) {
    analysis->bytes = (ht_bytes_moved){NAN, NAN, NAN, NAN, NAN, false};
    analysis->floor = (ht_floor){.ns = NAN, .limit_ns = {NAN, NAN, NAN, NAN}, .max_speedup = NAN};
    analysis->padding_pct = NAN;
    draw_roof(analysis, tally);
    if (analysis->hung || ht_is_jittered(analysis) || !accounts->recorded_resident)
        return;
    count_bytes(analysis, tally, accounts);
    lay_floor(analysis, tally, accounts);
}
