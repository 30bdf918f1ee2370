// Asks the driver and CUPTI what this machine can do. Both are loaded at run time, in a child
// process, so a driver that crashes or hangs cannot take hopper-trace with it.
#ifndef HT_CLI_MACHINE_H
#define HT_CLI_MACHINE_H

#include "base/error.h"

enum {
    HT_MACHINE_MAX_GPUS = 32,
};

// The checks in the order that they are made. Each needs the one before.
typedef enum ht_machine_check {
    HT_CHECK_DRIVER,
    HT_CHECK_GPU,
    HT_CHECK_CUPTI,
    HT_CHECK_COUNTERS,
    HT_CHECK_COUNT,
} ht_machine_check;

typedef struct ht_gpu {
    char name[128];
    int major, minor, sm_count;
} ht_gpu;

typedef struct ht_machine {
    ht_machine_check passed; // how many did
    ht_error problem;        // with the next one, if that was made
    int driver_version;      // 13000 for CUDA 13.0
    ht_gpu gpus[HT_MACHINE_MAX_GPUS];
    int gpu_count;
} ht_machine;

// With no `cupti` path, stops after the GPU.
void ht_machine_examine(const char *cupti, ht_machine *machine);

// 0 with no driver. Does not touch a GPU.
int ht_driver_version(void);

#endif
