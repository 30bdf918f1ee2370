// One launch of one kernel as the program asks for it, whichever call or graph node it came by.
#ifndef HT_INJECT_DEVICE_REQUEST_H
#define HT_INJECT_DEVICE_REQUEST_H

#include "inject/host/cuda_api.h"
#include "twin/twin.h"

typedef struct ht_geometry {
    uint32_t grid[3], block[3], cluster[3]; // cluster is 0 where the launch does not set it
    uint32_t shared_bytes;
} ht_geometry;

// From any of the driver's descriptions of a launch.
#define HT_GEOMETRY(from)                                                                          \
    {                                                                                              \
        .grid = {(from)->gridDimX, (from)->gridDimY, (from)->gridDimZ},                            \
        .block = {(from)->blockDimX, (from)->blockDimY, (from)->blockDimZ},                        \
        .shared_bytes = (from)->sharedMemBytes,                                                    \
    }

typedef struct ht_request {
    CUfunction handle; // or a CUkernel
    ht_geometry geometry;
    uint32_t flags;  // HT_LAUNCH_COOPERATIVE and HT_LAUNCH_DEPENDENT
    CUstream stream; // NULL only for a node, until its graph is launched
    void **parameters, **extra;
    bool is_node;
} ht_request;

typedef struct ht_signature {
    ht_parameter *parameters;
    uint32_t count;
} ht_signature;

void ht_request_set_attribute(ht_request *request, CUlaunchAttributeID id,
                              const CUlaunchAttributeValue *value);

// Whether every argument is there, in the array of pointers or in the packed buffer.
bool ht_request_is_whole(const ht_request *request, const ht_signature *signature);
void *ht_request_argument(const ht_request *request, const ht_signature *signature, uint32_t index);

// Whether an argument's word may be an address, on the host or on a device.
bool ht_is_address(uint64_t value);

// Saturates.
uint64_t ht_volume(const uint32_t extents[3]);
// The CUfunction for a handle that may be a CUkernel. That may load it.
CUfunction ht_function_of(CUfunction handle);
// How many such CTAs an SM holds, or 0 if the driver does not say.
uint32_t ht_resident_ctas(CUfunction function, const ht_geometry *geometry);

#endif
