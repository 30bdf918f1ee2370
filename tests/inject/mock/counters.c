// The mock's range profiler. Every metric is how many kernels, memsets and copies the range held.
#include "inside.h"

static enum {
    DISABLED,
    ENABLED,
    STARTED,
    PUSHED
} state;
static int traffic_before, traffic_in_range;
static size_t pass_count;

bool mock_holds_counters(void) {
    return state != DISABLED;
}

// CUPTI runs a kernel of its own here, under the correlation of the call that it is in.
static void end_range(void) {
    static struct CUfunc_st helper = {.name = "WaitNs"};
    traffic_in_range = mock_traffic - traffic_before;
    mock_record(&(mock_work){.function = &helper}, 0, mock_correlation(), mock_timestamp());
}

#define STEP(function, type, from, to)                                                             \
    CUptiResult function(CUpti_##type##_Params *pParams) {                                         \
        MOCK_REQUIRE(state == (from), #function " came out of turn");                              \
        MOCK_REQUIRE(pParams->structSize &&                                                        \
                         pParams->structSize <= CUpti_##type##_Params_STRUCT_SIZE,                 \
                     #function " was given a size from a later CUPTI");                            \
        MOCK_REQUIRE(mock_is_idle(), #function " could have deadlocked");                          \
        state = to;                                                                                \
        if ((to) == PUSHED)                                                                        \
            traffic_before = mock_traffic;                                                         \
        if ((from) == PUSHED)                                                                      \
            end_range();                                                                           \
        return CUPTI_SUCCESS;                                                                      \
    }

STEP(cuptiDeviceGetChipName, Device_GetChipName, DISABLED, DISABLED)
STEP(cuptiProfilerGetCounterAvailability, Profiler_GetCounterAvailability, DISABLED, DISABLED)
STEP(cuptiProfilerHostGetConfigImageSize, Profiler_Host_GetConfigImageSize, DISABLED, DISABLED)
STEP(cuptiProfilerHostGetConfigImage, Profiler_Host_GetConfigImage, DISABLED, DISABLED)
STEP(cuptiRangeProfilerGetCounterDataSize, RangeProfiler_GetCounterDataSize, ENABLED, ENABLED)
STEP(cuptiRangeProfilerCounterDataImageInitialize, RangeProfiler_CounterDataImage_Initialize,
     ENABLED, ENABLED)
STEP(cuptiRangeProfilerSetConfig, RangeProfiler_SetConfig, ENABLED, ENABLED)
STEP(cuptiRangeProfilerStart, RangeProfiler_Start, ENABLED, STARTED)
STEP(cuptiRangeProfilerPushRange, RangeProfiler_PushRange, STARTED, PUSHED)
STEP(cuptiRangeProfilerPopRange, RangeProfiler_PopRange, PUSHED, STARTED)
STEP(cuptiRangeProfilerStop, RangeProfiler_Stop, STARTED, ENABLED)
STEP(cuptiRangeProfilerDecodeData, RangeProfiler_DecodeData, ENABLED, ENABLED)
STEP(cuptiRangeProfilerDisable, RangeProfiler_Disable, ENABLED, DISABLED)

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params *pParams) {
    MOCK_REQUIRE(state == DISABLED, "a second range profiler was enabled");
    state = ENABLED;
    pParams->pRangeProfilerObject = (CUpti_RangeProfiler_Object *)&state;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params *pParams) {
    MOCK_REQUIRE(state == DISABLED && mock_is_idle(), "the host was set up out of turn");
    MOCK_REQUIRE(pParams->structSize ==
                     CUPTI_PROFILER_STRUCT_SIZE(CUpti_Profiler_Host_Initialize_Params, pHostObject),
                 "CUPTI 12.6 would not know this size");
    pass_count = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *pParams) {
    // The real one needs a deep stack too.
    volatile char scratch[256 << 10];
    for (size_t i = sizeof scratch; i; i -= 1024)
        scratch[i - 1] = (char)pParams->structSize;
    return mock_quirk("counters-denied") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str) {
    *str = result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ? "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"
                                                         : "CUPTI_ERROR_UNKNOWN";
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params *pParams) {
    for (size_t i = 0; i < pParams->numMetrics; i++)
        if (!strstr(pParams->ppMetricNames[i], "__"))
            return CUPTI_ERROR_INVALID_PARAMETER;
    pass_count += 1 + pParams->numMetrics / 10;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params *pParams) {
    pParams->numOfPasses = pass_count;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams) {
    for (size_t i = 0; i < pParams->numMetrics; i++)
        pParams->pMetricValues[i] = traffic_in_range;
    return CUPTI_SUCCESS;
}
