#include "inject/collect/range_profiler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "inject/host/host.h"
#include "inject/host/output.h"

enum {
    MAX_METRICS = 128,
};

// These fit in one pass. They are counts, because the range is longer than the kernel.
static const char DEFAULT_METRICS[] =
    "sm__pipe_tensor_cycles_active.avg,sm__cycles_active.avg,sm__cycles_elapsed.avg,"
    "sm__warps_active.avg,sm__inst_executed.sum,dram__bytes_read.sum,dram__bytes_write.sum,"
    "lts__t_bytes.sum,l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";

// Made once: every Hopper GPU has the same chip.
static struct {
    ht_arena arena;
    const char *list; // that the names were read from
    const char *names[MAX_METRICS];
    size_t count;
    CUpti_Profiler_Host_Object *host;
    uint8_t *image;
    size_t image_size;
} config;

static struct {
    CUpti_RangeProfiler_Object *profiler;
    uint8_t *data;
    size_t data_size;
    bool started, pushed;
} range;

// Declares CUPTI's argument struct TYPE_Params, with the size that it asks for.
#define PARAMS(type, variable, ...)                                                                \
    CUpti_##type##_Params variable = {.structSize = CUpti_##type##_Params_STRUCT_SIZE, __VA_ARGS__}
// The same for one that later versions extended: an older CUPTI rejects a size that it does not
// know, and a newer one takes the old size. `last` was its last field in CUDA 12.6.
#define OLDEST_PARAMS(type, last, variable, ...)                                                   \
    CUpti_##type##_Params variable = {                                                             \
        .structSize = CUPTI_PROFILER_STRUCT_SIZE(CUpti_##type##_Params, last), __VA_ARGS__}
// A call whose results are not needed.
#define STEP(function, type, ...)                                                                  \
    HT_CUPTI(function, &(CUpti_##type##_Params){.structSize = CUpti_##type##_Params_STRUCT_SIZE,   \
                                                __VA_ARGS__})

static bool explain(ht_error *error) {
    if (strstr(ht_cuda_api_failure(), "INSUFFICIENT_PRIVILEGES"))
        return HT_FAIL(error,
                       "this user may not read the GPU's counters (ERR_NVGPUCTRPERM). Run as root, "
                       "add --cap-add=SYS_ADMIN to a container, or load the driver with "
                       "NVreg_RestrictProfilingToAdminUsers=0");
    return HT_FAIL(error,
                   "CUPTI could not read the GPU's counters (%s). Another process, such as DCGM or "
                   "another rank, may hold them, or a virtual machine may hide them",
                   ht_cuda_api_failure());
}

static const char *wanted_metrics(void) {
    return ht_options()->metric_list ? ht_options()->metric_list : DEFAULT_METRICS;
}

// The arena stays, since posted metrics point into it.
void ht_range_renew(void) {
    if (config.image && !strcmp(config.list, wanted_metrics()))
        return;
    config.image = NULL;
    config.count = 0;
}

static bool read_names(ht_error *error) {
    const char *list = config.list = wanted_metrics();
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (!length)
            continue;
        if (config.count == MAX_METRICS)
            return HT_FAIL(error, "--metrics takes at most %d names", MAX_METRICS);
        const char *suffix = memchr(list, '.', length) ? "" : ".sum";
        const char *name = ht_arena_printf(&config.arena, "%.*s%s", (int)length, list, suffix);
        if (!name)
            return HT_FAIL(error, "out of memory");
        config.names[config.count++] = name;
    }
    return true;
}

static bool create_host(CUcontext context, uint32_t device) {
    PARAMS(Device_GetChipName, chip, .deviceIndex = device);
    OLDEST_PARAMS(Profiler_GetCounterAvailability, pCounterAvailabilityImage, available,
                  .ctx = context);
    if (!STEP(cuptiProfilerInitialize, Profiler_Initialize, .pPriv = NULL) ||
        !HT_CUPTI(cuptiDeviceGetChipName, &chip) ||
        !HT_CUPTI(cuptiProfilerGetCounterAvailability, &available))
        return false;
    available.pCounterAvailabilityImage =
        ht_arena_alloc(&config.arena, available.counterAvailabilityImageSize, 1);
    OLDEST_PARAMS(Profiler_Host_Initialize, pHostObject, host,
                  .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip.pChipName,
                  .pCounterAvailabilityImage = available.pCounterAvailabilityImage);
    HT_DEBUG("profiler ready for chip %s", chip.pChipName);
    bool ok = HT_CUPTI(cuptiProfilerGetCounterAvailability, &available) &&
              HT_CUPTI(cuptiProfilerHostInitialize, &host);
    config.host = host.pHostObject;
    HT_DEBUG("profiler host ready");
    return ok;
}

static bool add_metrics(const char **names, size_t count) {
    return STEP(cuptiProfilerHostConfigAddMetrics, Profiler_Host_ConfigAddMetrics,
                .pHostObject = config.host, .ppMetricNames = names, .numMetrics = count);
}

static bool blame_a_name(ht_error *error) {
    for (size_t i = 0; i < config.count; i++)
        if (!add_metrics(&config.names[i], 1))
            return HT_FAIL(error, "this GPU has no metric %s. `ncu --query-metrics` lists them",
                           config.names[i]);
    return explain(error);
}

static bool create_image(ht_error *error) {
    // Only metrics that are added together share a pass.
    if (!add_metrics(config.names, config.count))
        return blame_a_name(error);
    PARAMS(Profiler_Host_GetConfigImageSize, size, .pHostObject = config.host);
    if (!HT_CUPTI(cuptiProfilerHostGetConfigImageSize, &size))
        return explain(error);
    uint8_t *image = ht_arena_alloc(&config.arena, size.configImageSize, 1);
    PARAMS(Profiler_Host_GetNumOfPasses, passes, .configImageSize = size.configImageSize,
           .pConfigImage = image);
    if (!STEP(cuptiProfilerHostGetConfigImage, Profiler_Host_GetConfigImage,
              .pHostObject = config.host, .configImageSize = size.configImageSize,
              .pConfigImage = image) ||
        !HT_CUPTI(cuptiProfilerHostGetNumOfPasses, &passes))
        return explain(error);
    if (passes.numOfPasses > 1)
        return HT_FAIL(error,
                       "these metrics need %zu passes, and a kernel is never replayed. Give "
                       "--metrics fewer at a time",
                       passes.numOfPasses);
    config.image = image;
    config.image_size = size.configImageSize;
    return true;
}

static bool configure(CUcontext context, uint32_t device, ht_error *error) {
    if (!ht_cuda_api.has_counters)
        return HT_FAIL(error, "this CUPTI has no range profiler. Use that of CUDA 12.6.2 or later");
    return config.image || (read_names(error) && (create_host(context, device) || explain(error)) &&
                            create_image(error));
}

static bool open_range(CUcontext context) {
    PARAMS(RangeProfiler_Enable, enable, .ctx = context, .pRangeProfilerObject = range.profiler);
    if (!range.profiler && !HT_CUPTI(cuptiRangeProfilerEnable, &enable))
        return false;
    CUpti_RangeProfiler_Object *profiler = range.profiler = enable.pRangeProfilerObject;
    PARAMS(RangeProfiler_GetCounterDataSize, size, .pRangeProfilerObject = profiler,
           .pMetricNames = config.names, .numMetrics = config.count, .maxNumOfRanges = 1,
           .maxNumRangeTreeNodes = 1);
    if (!HT_CUPTI(cuptiRangeProfilerGetCounterDataSize, &size))
        return false;
    // CUPTI knows the last range's until it is given the new one.
    uint8_t *last_data = range.data;
    range.data = calloc(range.data_size = size.counterDataSize, 1);
    range.started =
        STEP(cuptiRangeProfilerCounterDataImageInitialize,
             RangeProfiler_CounterDataImage_Initialize, .pRangeProfilerObject = profiler,
             .counterDataSize = range.data_size, .pCounterData = range.data) &&
        STEP(cuptiRangeProfilerSetConfig, RangeProfiler_SetConfig, .pRangeProfilerObject = profiler,
             .configSize = config.image_size, .pConfig = config.image,
             .counterDataImageSize = range.data_size, .pCounterDataImage = range.data,
             .range = CUPTI_UserRange, .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1,
             .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1) &&
        STEP(cuptiRangeProfilerStart, RangeProfiler_Start, .pRangeProfilerObject = profiler);
    free(last_data);
    range.pushed = range.started && STEP(cuptiRangeProfilerPushRange, RangeProfiler_PushRange,
                                         .pRangeProfilerObject = profiler, .pRangeName = "launch");
    return range.pushed;
}

static bool stop_range(void) {
    bool ok = !range.pushed || STEP(cuptiRangeProfilerPopRange, RangeProfiler_PopRange,
                                    .pRangeProfilerObject = range.profiler);
    ok &= !range.started ||
          STEP(cuptiRangeProfilerStop, RangeProfiler_Stop, .pRangeProfilerObject = range.profiler);
    range.pushed = range.started = false;
    return ok;
}

void ht_range_discard(void) {
    stop_range();
    if (range.profiler)
        STEP(cuptiRangeProfilerDisable, RangeProfiler_Disable,
             .pRangeProfilerObject = range.profiler);
    ht_range_forget();
}

void ht_range_forget(void) {
    free(range.data);
    memset(&range, 0, sizeof range);
}

bool ht_range_begin(CUcontext context, uint32_t device, ht_error *error) {
    uint64_t start = ht_steady_ns();
    if (!configure(context, device, error))
        return false;
    HT_DEBUG("counters configured in %.1f ms", (double)(ht_steady_ns() - start) / HT_MILLISECOND);
    if (open_range(context))
        return true;
    explain(error);
    ht_range_discard();
    return false;
}

static void post_values(uint64_t correlation, const double *values) {
    ht_metric metrics[MAX_METRICS];
    size_t count = 0;
    for (size_t i = 0; i < config.count; i++) {
        HT_DEBUG("%s = %.0f", config.names[i], values[i]);
        if (isfinite(values[i]))
            metrics[count++] = (ht_metric){correlation, config.names[i], values[i]};
    }
    ht_post_metrics(metrics, count);
}

bool ht_range_end(uint64_t correlation, ht_error *error) {
    double values[MAX_METRICS] = {0};
    bool ok = stop_range() &&
              STEP(cuptiRangeProfilerDecodeData, RangeProfiler_DecodeData,
                   .pRangeProfilerObject = range.profiler) &&
              STEP(cuptiProfilerHostEvaluateToGpuValues, Profiler_Host_EvaluateToGpuValues,
                   .pHostObject = config.host, .pCounterDataImage = range.data,
                   .counterDataImageSize = range.data_size, .ppMetricNames = config.names,
                   .numMetrics = config.count, .pMetricValues = values);
    if (ok)
        post_values(correlation, values);
    else
        explain(error);
    return ok;
}
