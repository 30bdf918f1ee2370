// Reads a launch call, and makes it launch another function. Both go through the struct that CUPTI
// shows its callback. That the driver reads the struct back is not documented, so the worker checks
// that each swapped launch wrote its headers.
#ifndef HT_INJECT_LAUNCH_SWAP_H
#define HT_INJECT_LAUNCH_SWAP_H

#include "inject/device/request.h"

typedef enum ht_launch_call {
    HT_CALL_PLAIN,
    HT_CALL_EXTENDED,
    HT_CALL_COOPERATIVE,
} ht_launch_call;

// The stream that a call means, in a form that any call accepts.
CUstream ht_explicit_stream(CUstream stream, bool per_thread);

// False for a call that the driver will reject.
bool ht_swap_read(ht_launch_call call, const void *fields, bool per_thread, ht_request *request);

// Sets the function and its arguments. The request's own values put the call back as it was.
void ht_swap_write(ht_launch_call call, const void *fields, CUfunction function, void **parameters,
                   void **extra);

// Makes the call again, as its fields stand, into `stream`.
CUresult ht_swap_relaunch(ht_launch_call call, const void *fields, CUstream stream);

#endif
