// How `hopper-trace record` configures the injected library: environment variables, so that the
// program's children inherit them. One that is unset takes the default.
#ifndef HT_BASE_SETTINGS_H
#define HT_BASE_SETTINGS_H

// The directory in which each process writes HOST-PID-START.htrace. Without it nothing is traced.
#define HT_ENV_PARTS "HOPPER_TRACE_PARTS"
// The path of hopper-trace-patch, and of the nvdisasm that it is to use.
#define HT_ENV_PATCHER "HOPPER_TRACE_PATCHER"
#define HT_ENV_NVDISASM "HOPPER_TRACE_NVDISASM"
// The libcupti to load if the program has not brought its own.
#define HT_ENV_CUPTI "HOPPER_TRACE_CUPTI"
// The patch cache's directory.
#define HT_ENV_CACHE "HOPPER_TRACE_CACHE"
// Set when progress lines may go to standard error.
#define HT_ENV_PROGRESS "HOPPER_TRACE_PROGRESS"
// Set by the user, to log every decision of the library on standard error.
#define HT_ENV_DEBUG "HOPPER_TRACE_DEBUG"
// Set by the Python package, for `record` itself: a file in which to leave the trace's path.
#define HT_ENV_RECEIPT "HOPPER_TRACE_RECEIPT"

#define HT_ENV_KERNEL "HOPPER_TRACE_KERNEL" // extended regex, on the symbol or its demangled name
#define HT_ENV_LAUNCH_SKIP "HOPPER_TRACE_LAUNCH_SKIP"
#define HT_ENV_LAUNCH_COUNT "HOPPER_TRACE_LAUNCH_COUNT"
#define HT_ENV_LAUNCH_EVERY "HOPPER_TRACE_LAUNCH_EVERY"
#define HT_ENV_FROM_START "HOPPER_TRACE_FROM_START" // "off": wait for cudaProfilerStart
#define HT_ENV_NVTX "HOPPER_TRACE_NVTX"
#define HT_ENV_SMS "HOPPER_TRACE_SMS"           // SM ids, separated by commas
#define HT_ENV_BUFFER "HOPPER_TRACE_BUFFER"     // bytes for one launch
#define HT_ENV_DETAIL "HOPPER_TRACE_DETAIL"     // "outline", "pipeline" or "full"
#define HT_ENV_JITTER "HOPPER_TRACE_JITTER"     // the seed. Setting it traces every launch
#define HT_ENV_METRICS "HOPPER_TRACE_METRICS"   // "off", "on", or names separated by commas
#define HT_ENV_TIMELINE "HOPPER_TRACE_TIMELINE" // "full", "sampled" or "off"
#define HT_ENV_NO_ORIGINS "HOPPER_TRACE_NO_ORIGINS"
// Nanoseconds. Setting it traces every launch.
#define HT_ENV_HANG_TIMEOUT "HOPPER_TRACE_HANG_TIMEOUT"
#define HT_ENV_KILL_ON_HANG "HOPPER_TRACE_KILL_ON_HANG"

// Empty files in the parts' directory. `record` makes the first on Ctrl-C. The library makes
// PART.CORRELATION-NODE.stuck once it has written a stuck launch to PART.
#define HT_INTERRUPT_FILE "interrupt"
#define HT_STUCK_ENDING ".stuck"

#endif
