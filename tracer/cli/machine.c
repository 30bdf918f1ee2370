#include "cli/machine.h"

#include "base/arena.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// The few values needed from cuda.h and cupti.h, so that this builds without them.
enum {
    CUDA_ERROR_STUB_LIBRARY = 34,
    CUDA_ERROR_NO_DEVICE = 100,
    ATTRIBUTE_SM_COUNT = 16,
    ATTRIBUTE_COMPUTE_MAJOR = 75,
    ATTRIBUTE_COMPUTE_MINOR = 76,
    CUPTI_ERROR_INSUFFICIENT_PRIVILEGES = 35,
    CUPTI_ERROR_VIRTUALIZED_INSUFFICIENT_PRIVILEGES = 40,
    CUPTI_API_OF_CUDA_12_6 = 24,
    DRIVER_OF_CUDA_12_6 = 12060,
};

enum {
    HOPPER_MAJOR = 9,
    PATIENCE_SECONDS = 60,
    NO_SUCH_FUNCTION = -1,
};

typedef struct counter_availability {
    size_t struct_size;
    void *reserved, *context;
    size_t image_size;
    uint8_t *image;
} counter_availability;

// Calls a library's function by name. `types` is its parameter list, in parentheses.
#define CALL(library, name, types, ...)                                                            \
    (dlsym(library, name) ? ((int(*) types)dlsym(library, name))(__VA_ARGS__) /* NOLINT */         \
                          : NO_SUCH_FUNCTION)

static void *load_driver(void) {
    return dlopen("libcuda.so.1", RTLD_LAZY);
}

int ht_driver_version(void) {
    void *cuda = load_driver();
    int version = 0;
    return cuda && CALL(cuda, "cuDriverGetVersion", (int *), &version) == 0 ? version : 0;
}

static const char *status_name(void *library, const char *function, int status) {
    const char *name = NULL;
    CALL(library, function, (int, const char **), status, &name);
    return name ? name : "an unknown error";
}

static bool check_driver(void *cuda, ht_machine *machine) {
    int version = machine->driver_version = ht_driver_version();
    if (!cuda || !version)
        return HT_FAIL(&machine->problem,
                       "no NVIDIA driver (libcuda.so.1), so no GPU can be used. Record on a "
                       "machine with a Hopper GPU; start a container with --gpus all");
    if (version < DRIVER_OF_CUDA_12_6)
        return HT_FAIL(&machine->problem,
                       "the driver is for CUDA %d.%d, and recording needs 12.6. Install driver 560 "
                       "or later",
                       version / 1000, version % 1000 / 10);
    return true;
}

static void describe_gpu(void *cuda, int ordinal, ht_gpu *gpu) {
    int device = 0;
    CALL(cuda, "cuDeviceGet", (int *, int), &device, ordinal);
    CALL(cuda, "cuDeviceGetName", (char *, int, int), gpu->name, sizeof gpu->name - 1, device);
    int *values[] = {&gpu->major, &gpu->minor, &gpu->sm_count};
    const int attributes[] = {ATTRIBUTE_COMPUTE_MAJOR, ATTRIBUTE_COMPUTE_MINOR, ATTRIBUTE_SM_COUNT};
    for (size_t i = 0; i < HT_COUNT(values); i++)
        CALL(cuda, "cuDeviceGetAttribute", (int *, int, int), values[i], attributes[i], device);
}

static int first_hopper(const ht_machine *machine) {
    for (int i = 0; i < machine->gpu_count; i++)
        if (machine->gpus[i].major == HOPPER_MAJOR)
            return i;
    return -1;
}

static bool check_gpu(void *cuda, ht_machine *machine) {
    int count = 0, status = CALL(cuda, "cuInit", (unsigned), 0);
    if (status == 0)
        status = CALL(cuda, "cuDeviceGetCount", (int *), &count);
    if (status != 0 && status != CUDA_ERROR_NO_DEVICE && status != CUDA_ERROR_STUB_LIBRARY)
        return HT_FAIL(&machine->problem,
                       "the driver cannot reach a GPU (%s). Check that nvidia-smi works",
                       status_name(cuda, "cuGetErrorName", status));
    if (count <= 0)
        return HT_FAIL(&machine->problem, "no GPU is visible. Check %s",
                       getenv("CUDA_VISIBLE_DEVICES") ? "CUDA_VISIBLE_DEVICES, which is set"
                                                      : "that nvidia-smi lists one");
    machine->gpu_count = HT_MIN(count, HT_MACHINE_MAX_GPUS);
    for (int i = 0; i < machine->gpu_count; i++)
        describe_gpu(cuda, i, &machine->gpus[i]);
    const ht_gpu *gpu = machine->gpus;
    return first_hopper(machine) >= 0 ||
           HT_FAIL(&machine->problem,
                   "%s (sm_%d%d) is not a Hopper GPU. Record on an H100, H200, H20 or GH200",
                   gpu->name, gpu->major, gpu->minor);
}

static bool check_cupti(void *cupti, const char *path, ht_machine *machine) {
    uint32_t version = 0;
    if (!cupti)
        return HT_FAIL(&machine->problem, "%s. Install CUPTI again", dlerror());
    if (CALL(cupti, "cuptiGetVersion", (uint32_t *), &version) != 0 ||
        version < CUPTI_API_OF_CUDA_12_6)
        return HT_FAIL(&machine->problem,
                       "%s is older than CUDA 12.6. Set HOPPER_TRACE_CUPTI to a newer one", path);
    return true;
}

// Permission is checked only when the counters are really asked about.
static int ask_for_counters(void *cupti, void *context) {
    size_t initialize[2] = {sizeof initialize};
    counter_availability query = {.struct_size = sizeof query, .context = context};
    int status = CALL(cupti, "cuptiProfilerInitialize", (void *), initialize);
    for (int pass = 0; pass < 2 && status == 0; pass++) {
        query.image = pass ? calloc(query.image_size + 1, 1) : NULL;
        status = CALL(cupti, "cuptiProfilerGetCounterAvailability", (void *), &query);
        free(query.image);
    }
    return status;
}

static bool check_counters(void *cuda, void *cupti, ht_machine *machine) {
    void *context = NULL;
    int device = 0;
    CALL(cuda, "cuDeviceGet", (int *, int), &device, first_hopper(machine));
    int status = CALL(cuda, "cuDevicePrimaryCtxRetain", (void **, int), &context, device);
    if (status == 0)
        status = CALL(cuda, "cuCtxSetCurrent", (void *), context);
    if (status != 0)
        return HT_FAIL(&machine->problem, "cannot make a context (%s). Is the GPU full, or in use?",
                       status_name(cuda, "cuGetErrorName", status));
    status = ask_for_counters(cupti, context);
    if (status == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
        status == CUPTI_ERROR_VIRTUALIZED_INSUFFICIENT_PRIVILEGES)
        return HT_FAIL(&machine->problem,
                       "denied (ERR_NVGPUCTRPERM). Run as root, give the container --cap-add "
                       "SYS_ADMIN, or load the driver with NVreg_RestrictProfilingToAdminUsers=0");
    return status == 0 ||
           HT_FAIL(&machine->problem, "unavailable (%s). Stop DCGM or any other profiler",
                   status_name(cupti, "cuptiGetResultString", status));
}

static void run_checks(const char *cupti_path, ht_machine *machine) {
    void *cuda = load_driver();
    if (!check_driver(cuda, machine))
        return;
    machine->passed++;
    if (!check_gpu(cuda, machine))
        return;
    machine->passed++;
    if (!cupti_path)
        return;
    void *cupti = dlopen(cupti_path, RTLD_LAZY);
    if (!check_cupti(cupti, cupti_path, machine))
        return;
    machine->passed++;
    if (check_counters(cuda, cupti, machine))
        machine->passed++;
}

void ht_machine_examine(const char *cupti, ht_machine *machine) {
    *machine = (ht_machine){0};
    ht_machine *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        alarm(PATIENCE_SECONDS);
        run_checks(cupti, shared);
        _exit(0);
    }
    int status = 0;
    if (child < 0) {
        ht_error_set(&machine->problem, "cannot examine the driver: %s", strerror(errno));
    } else {
        waitpid(child, &status, 0);
        *machine = *shared;
    }
    if (WIFSIGNALED(status))
        ht_error_set(&machine->problem, "the driver %s. Check that nvidia-smi works",
                     WTERMSIG(status) == SIGALRM ? "did not answer" : "crashed");
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *shared);
}
