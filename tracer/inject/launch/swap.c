#include "inject/launch/swap.h"

// A call and its per-thread form have the same fields.
typedef cuLaunchKernel_params plain_call;
typedef cuLaunchKernelEx_params extended_call;
typedef cuLaunchCooperativeKernel_params cooperative_call;

CUstream ht_explicit_stream(CUstream stream, bool per_thread) {
    if (stream)
        return stream;
    return per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

static bool read_extended(const extended_call *call, ht_request *request) {
    const CUlaunchConfig *config = call->config;
    if (!config || (config->numAttrs && !config->attrs))
        return false;
    *request = (ht_request){
        call->f, HT_GEOMETRY(config), 0, config->hStream, call->kernelParams, call->extra, false};
    for (unsigned i = 0; i < config->numAttrs; i++)
        ht_request_set_attribute(request, config->attrs[i].id, &config->attrs[i].value);
    return true;
}

bool ht_swap_read(ht_launch_call call, const void *fields, bool per_thread, ht_request *request) {
    if (call == HT_CALL_PLAIN) {
        const plain_call *plain = fields;
        *request = (ht_request){plain->f,       HT_GEOMETRY(plain),  0,
                                plain->hStream, plain->kernelParams, plain->extra,
                                false};
    } else if (call == HT_CALL_COOPERATIVE) {
        const cooperative_call *joint = fields;
        *request = (ht_request){joint->f,       HT_GEOMETRY(joint),  HT_LAUNCH_COOPERATIVE,
                                joint->hStream, joint->kernelParams, NULL,
                                false};
    } else if (!read_extended(fields, request)) {
        return false;
    }
    request->stream = ht_explicit_stream(request->stream, per_thread);
    return true;
}

void ht_swap_write(ht_launch_call call, const void *fields, CUfunction function, void **parameters,
                   void **extra) {
    if (call == HT_CALL_PLAIN) {
        plain_call *plain = (plain_call *)fields;
        plain->f = function;
        plain->kernelParams = parameters;
        plain->extra = extra;
    } else if (call == HT_CALL_EXTENDED) {
        extended_call *extended = (extended_call *)fields;
        extended->f = function;
        extended->kernelParams = parameters;
        extended->extra = extra;
    } else {
        cooperative_call *joint = (cooperative_call *)fields;
        joint->f = function;
        joint->kernelParams = parameters;
    }
}

CUresult ht_swap_relaunch(ht_launch_call call, const void *fields, CUstream stream) {
    if (call == HT_CALL_PLAIN) {
        const plain_call *c = fields;
        return ht_cuda_api.cuLaunchKernel(c->f, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX,
                                          c->blockDimY, c->blockDimZ, c->sharedMemBytes, stream,
                                          c->kernelParams, c->extra);
    }
    if (call == HT_CALL_COOPERATIVE) {
        const cooperative_call *c = fields;
        return ht_cuda_api.cuLaunchCooperativeKernel(c->f, c->gridDimX, c->gridDimY, c->gridDimZ,
                                                     c->blockDimX, c->blockDimY, c->blockDimZ,
                                                     c->sharedMemBytes, stream, c->kernelParams);
    }
    const extended_call *c = fields;
    CUlaunchConfig config = *c->config;
    config.hStream = stream;
    return ht_cuda_api.cuLaunchKernelEx(&config, c->f, c->kernelParams, c->extra);
}
