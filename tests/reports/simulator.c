#include "reports/simulator.h"

#include "reports/pipeline.h"

enum {
    MOST_SMS = 256,
    SMS_PER_GPC = 16,
    TIMER_STEP_NS = 32,
    DISPATCH_CYCLES = 800
};
static const double CYCLES_PER_NS = 1.7;
static const uint64_t EPOCH_NS = 1700000000000000000U;

typedef struct recording {
    ht_writer *writer;
    uint64_t now_ns, correlation, random;
} recording;

sim_kernel sim_healthy(void) {
    return (sim_kernel){.name = "synthetic_gemm",
                        .sms = 8,
                        .ctas = 8,
                        .cluster = 1,
                        .tiles = 4,
                        .steps = 64,
                        .stages = 4,
                        .consumers = 2,
                        .in_flight = 1,
                        .tma_store = true,
                        .batch_cycles = 512,
                        .latency = 900,
                        .jitter = 100,
                        .epilogue = 900,
                        .launches = 1};
}

static const struct {
    ht_site_kind kind;
    const char *sass, *source;
} SITES[SIM_SITE_COUNT] = {
    [SIM_GRID_WAIT] = {HT_SITE_GRID_WAIT, "ACQBULK", "wait_for_previous_kernel();"},
    [SIM_EMPTY_WAIT] = {HT_SITE_MBARRIER_WAIT, "SYNCS.PHASECHK", "wait(empty[stage]);"},
    [SIM_LOAD] = {HT_SITE_TMA_LOAD, "UTMALDG.2D", "load(tile[stage], full[stage]);"},
    [SIM_TURN_WAIT] = {HT_SITE_MBARRIER_WAIT, "SYNCS.PHASECHK", "wait(turn[me]);"},
    [SIM_FULL_WAIT] = {HT_SITE_MBARRIER_WAIT, "SYNCS.PHASECHK", "wait(full[stage]);"},
    [SIM_BATCH] = {HT_SITE_WGMMA_COMMIT, "HGMMA.64x256x16", "multiply(tile[stage]);"},
    [SIM_LOOP_DRAIN] = {HT_SITE_WGMMA_WAIT, "WARPGROUP.DEPBAR", "wait_group<IN_FLIGHT>();"},
    [SIM_RELEASE] = {HT_SITE_MBARRIER_ARRIVE, "SYNCS.ARRIVE", "arrive(empty[done]);"},
    [SIM_TURN_ARRIVE] = {HT_SITE_MBARRIER_ARRIVE, "SYNCS.ARRIVE", "arrive(turn[other]);"},
    [SIM_TILE_DRAIN] = {HT_SITE_WGMMA_WAIT, "WARPGROUP.DEPBAR", "wait_group<0>();"},
    [SIM_SPIN] = {HT_SITE_SPIN_WAIT, "LDG.E.STRONG", "while (!partial_ready());"},
    [SIM_REGION_BEGIN] = {HT_SITE_REGION_BEGIN, "PMTRIG", "HOPPER_TRACE_BEGIN(\"epilogue\");"},
    [SIM_STORE] = {HT_SITE_TMA_STORE, "UTMASTG.2D", "store(result);"},
    [SIM_REGION_END] = {HT_SITE_REGION_END, "PMTRIG", "HOPPER_TRACE_END(\"epilogue\");"},
    [SIM_STRAY_WAIT] = {HT_SITE_MBARRIER_WAIT, "SYNCS.PHASECHK", "wait(something_else);"},
};

static uint32_t write_kernel(ht_writer *writer, const sim_kernel *sim) {
    ht_site sites[SIM_SITE_COUNT * SIM_MOST_STAGES];
    ht_frame frames[SIM_SITE_COUNT];
    ht_source_line lines[SIM_SITE_COUNT];
    for (uint32_t i = 0; i < SIM_SITE_COUNT; i++) {
        frames[i] = (ht_frame){0, SIM_FIRST_LINE + i};
        lines[i] = (ht_source_line){SIM_FIRST_LINE + i, sim->text ? sim->text : SITES[i].source};
        sites[i] = (ht_site){.offset = 0x100 * (i + 1),
                             .kind = SITES[i].kind,
                             .flags = HT_SITE_PROBED | HT_SITE_IN_LOOP,
                             .sass = SITES[i].sass,
                             .frames = &frames[i],
                             .frame_count = 1};
    }
    sites[SIM_BATCH].mma_count = SIM_WGMMAS_PER_BATCH;
    sites[SIM_BATCH].tensor_cycles = sim->batch_cycles;
    sites[SIM_BATCH].flops = (uint64_t)sim->batch_cycles * 4096;
    sites[SIM_BATCH].label = "m64n256k16";
    sites[SIM_BATCH].flags |= sim->serialized ? HT_SITE_SERIALIZED : 0;
    sites[SIM_LOOP_DRAIN].argument = sim->in_flight;
    sites[SIM_LOAD].flags |= sim->cluster > 1 ? HT_SITE_MULTICAST : 0;
    if (sim->rows) {
        sites[SIM_LOAD].flags |= HT_SITE_MAP_IN_PARAMETER | HT_SITE_TILED_MAP;
        sites[SIM_LOAD].parameter = 1;
    }
    sites[SIM_RELEASE].flags |= sim->cluster > 1 ? HT_SITE_REMOTE : 0;
    sites[SIM_REGION_BEGIN].label = sites[SIM_REGION_END].label =
        sim->text ? sim->text : "epilogue";
    uint32_t count = SIM_SITE_COUNT * (sim->unrolled ? SIM_MOST_STAGES : 1);
    for (uint32_t i = SIM_SITE_COUNT; i < count; i++) {
        sites[i] = sites[i % SIM_SITE_COUNT];
        sites[i].offset = 0x100 * (i + 1);
    }
    ht_source_file file = {sim->text ? sim->text : "synthetic.cu", lines, SIM_SITE_COUNT};
    return ht_writer_kernel(writer, &(ht_kernel){.name = sim->name,
                                                 .registers = 168,
                                                 .sites = sites,
                                                 .site_count = count,
                                                 .files = &file,
                                                 .file_count = 1});
}

static uint64_t timer_at(const recording *out, uint64_t cycles) {
    return (out->now_ns + (uint64_t)((double)cycles / CYCLES_PER_NS)) / TIMER_STEP_NS *
           TIMER_STEP_NS;
}

// Replaces the events with a span for each tile, from its first batch to its last drain.
static uint32_t keep_spans(const sim_kernel *sim, ht_event *events, uint32_t count) {
    ht_event span = {.site = SIM_BATCH, .flags = HT_EVENT_MATH_SPAN | HT_EVENT_HAS_VALUE};
    uint32_t kept = 0;
    for (const ht_event *event = events; event < events + count; event++) {
        if (event->site == SIM_BATCH) {
            span.begin = span.value ? span.begin : event->begin;
            span.value += sim->batch_cycles;
        } else if (event->site == SIM_LOOP_DRAIN || event->site == SIM_TILE_DRAIN) {
            span.end = event->end;
        } else if (event->site == SIM_REGION_BEGIN) {
            events[kept++] = span;
            span.value = 0;
        }
    }
    return kept;
}

static void write_warp(recording *out, const sim_kernel *sim, ht_warp warp, const sim_actor *actor,
                       uint64_t entry, ht_event *room) {
    uint64_t counter = (uint64_t)(1 + warp.sm / SMS_PER_GPC) * 123456789; // they are not aligned
    bool selected = !sim->recorded_sms || warp.sm < sim->recorded_sms;
    bool muted = sim->muted && warp.warp > 4 && warp.warp % 4 > sim->tma_store;
    for (size_t i = 0; selected && !muted && i < actor->event_count; i++) {
        ht_event event = actor->events[i];
        if (sim->lead_only && warp.warp % 4 && event.site != SIM_RELEASE)
            continue;
        if (warp.warp % 4 && event.site == SIM_STORE)
            continue;
        if (sim->unrolled &&
            (event.site == SIM_EMPTY_WAIT || event.site == SIM_LOAD || event.site == SIM_FULL_WAIT))
            event.site += SIM_SITE_COUNT * (event.operand / 8 % SIM_MOST_STAGES);
        event.begin += counter;
        event.end += counter;
        room[warp.event_count++] = event;
    }
    if (sim->outline)
        warp.event_count = keep_spans(sim, room, warp.event_count);
    if (sim->kept_events && warp.event_count > sim->kept_events)
        warp.lost_records = warp.event_count - sim->kept_events;
    warp.records = warp.event_count -= warp.lost_records;
    warp.flags = HT_WARP_STARTED | HT_WARP_EXITED | (selected ? 0 : HT_WARP_UNSELECTED);
    warp.flags |= muted ? HT_WARP_MUTED : 0;
    warp.entry_clock = counter + entry;
    warp.exit_clock = counter + actor->exit;
    warp.entry_timer = timer_at(out, entry);
    warp.exit_timer = timer_at(out, actor->exit);
    ht_writer_warp(out->writer, &warp, room + warp.lost_records);
}

// Returns when the cluster's last warp exits.
static uint64_t write_cluster(recording *out, const sim_kernel *sim, uint32_t first,
                              uint64_t entry) {
    ht_arena arena = {0};
    sim_cta ctas[SIM_LARGEST_CLUSTER];
    sim_kernel own = *sim;
    if (sim->slow_sm && first % sim->sms != sim->slow_sm) {
        own.epilogue = sim_healthy().epilogue;
        own.compute = sim_healthy().compute;
    }
    sim_run_cluster(&own, entry, &out->random, &arena, ctas);
    ht_event *room = HT_NEW(&arena, ht_event, (size_t)sim->tiles * (sim->steps + 4) * 5);
    const sim_actor idle = {.exit = entry + 100};
    uint64_t exit = 0;
    for (uint32_t rank = 0; rank < sim->cluster; rank++) {
        for (uint32_t warp = 0; warp < 4 * (1 + sim->consumers); warp++) {
            const sim_actor *actor = warp && warp < 4 ? &idle : &ctas[rank][warp / 4];
            ht_warp identity = {.cta = first + rank, .warp = warp, .sm = (first + rank) % sim->sms};
            write_warp(out, sim, identity, actor, entry, room);
            exit = HT_MAX(exit, actor->exit);
        }
    }
    ht_arena_free(&arena);
    return exit;
}

// Of bf16, with 64 columns for each step. format/tensors.c has the layout.
static ht_tensor map_of(const sim_kernel *sim) {
    uint64_t columns = (uint64_t)64 * sim->steps;
    return (ht_tensor){.parameter = 1,
                       .kind = HT_TENSOR_TILED_MAP,
                       .address = 1 << 20,
                       .words = {[0] = 1 << 4 | 10 << 7 | columns * 2 / 16 << 32,
                                 [3] = (columns - 1) | (uint64_t)(sim->rows - 1) << 32,
                                 [5] = (uint64_t)63 << 56,
                                 [6] = sim->box_rows - 1}};
}

// Writes a traced launch, and the activities of it and of an untraced one.
static void write_launch(recording *out, const sim_kernel *sim, uint32_t kernel, uint32_t ordinal) {
    ht_tensor map = map_of(sim);
    ht_launch launch = {.correlation = ++out->correlation,
                        .tensors = &map,
                        .tensor_count = sim->rows != 0,
                        .kernel = kernel,
                        .ordinal = 2 * ordinal,
                        .shape = sim->shape ? sim->shape : kernel + 1,
                        .detail = sim->outline ? HT_DETAIL_OUTLINE : HT_DETAIL_PIPELINE,
                        .flags = sim->thinned ? HT_LAUNCH_THINNED : 0,
                        .host_ns = out->now_ns,
                        .grid = {sim->ctas, 1, 1},
                        .block = {128 * (1 + sim->consumers), 1, 1},
                        .cluster = {sim->cluster, 1, 1},
                        .dynamic_shared_bytes = sim->stages * 49152,
                        .available_sms = sim->sms};
    ht_writer_launch_begin(out->writer, &launch);
    uint64_t free_from[MOST_SMS] = {0}, span = 0;
    for (uint32_t cta = 0; cta < sim->ctas; cta += sim->cluster) {
        uint64_t exit = write_cluster(out, sim, cta, free_from[cta % sim->sms]);
        free_from[cta % sim->sms] = exit + DISPATCH_CYCLES;
        span = HT_MAX(span, exit);
    }
    ht_writer_launch_end(out->writer);
    if (sim->counted_cycles)
        ht_writer_metrics(out->writer,
                          &(ht_metric){launch.correlation, "sm__pipe_tensor_cycles_active.avg",
                                       4.0 * sim->counted_cycles},
                          1);

    uint64_t ns = (uint64_t)((double)span / CYCLES_PER_NS) + 500, start = out->now_ns;
    ht_activity traced = {.flags = HT_ACTIVITY_TRACED,
                          .name = sim->name,
                          .start_ns = start,
                          .end_ns = start + ns,
                          .correlation = launch.correlation,
                          .size_or_shape = launch.shape};
    ht_activity untraced = {.name = sim->name,
                            .start_ns = traced.end_ns + 5000,
                            .correlation = ++out->correlation,
                            .size_or_shape = launch.shape};
    untraced.end_ns = untraced.start_ns + ns * (988 + ordinal % 5) / 1000;
    ht_activity range = {.kind = HT_ACTIVITY_RANGE,
                         .name = sim->text ? sim->text : "iteration",
                         .start_ns = start - 2000,
                         .end_ns = untraced.end_ns + 2000};
    ht_writer_activities(out->writer, (ht_activity[]){range, traced, untraced}, 3);
    out->now_ns = untraced.end_ns + 10000;
}

static bool is_possible(const sim_kernel *sim) {
    return sim->sms && sim->sms <= MOST_SMS && sim->cluster &&
           sim->cluster <= SIM_LARGEST_CLUSTER && !(sim->sms % sim->cluster) && sim->ctas &&
           !(sim->ctas % sim->cluster) && sim->in_flight <= 1 && sim->stages > sim->in_flight &&
           sim->stages + sim->spare_barriers <= SIM_MOST_STAGES && sim->consumers &&
           sim->consumers <= SIM_MOST_CONSUMERS && (!sim->ping_pong || sim->consumers == 2);
}

bool sim_write(const char *path, const sim_kernel *kernels, size_t count, uint32_t pid,
               ht_error *error) {
    ht_device device = {.name = "synthetic",
                        .uuid = "synthetic",
                        .compute_major = 9,
                        .clock_khz = 1980000,
                        .memory_clock_khz = 2619000,
                        .memory_bus_bits = 5120,
                        .shared_bytes_per_sm = 233472,
                        .shared_bytes_per_cta = 232448,
                        .registers_per_sm = 65536,
                        .warps_per_sm = 64,
                        .ctas_per_sm = 32};
    for (size_t i = 0; i < count; i++) {
        if (!is_possible(&kernels[i]))
            return HT_FAIL(error, "the simulator cannot run %s as it is set up", kernels[i].name);
        device.sm_count = HT_MAX(device.sm_count, kernels[i].sms);
    }
    ht_process process = {.pid = pid,
                          .rank = -1,
                          .host = "synthetic",
                          .command = "synthetic",
                          .tool_version = HT_VERSION,
                          .start_ns = EPOCH_NS};
    recording out = {ht_writer_open(path, &process, error), EPOCH_NS + 10000, 0, pid};
    if (!out.writer)
        return false;
    ht_writer_device(out.writer, &device);
    for (size_t i = 0; i < count; i++) {
        uint32_t kernel = write_kernel(out.writer, &kernels[i]);
        for (uint32_t launch = 0; launch < kernels[i].launches; launch++)
            write_launch(&out, &kernels[i], kernel, launch);
    }
    return ht_writer_close(out.writer, error);
}
