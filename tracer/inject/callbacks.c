#include "inject/callbacks.h"

#include <errno.h>

#include "inject/calls.h"
#include "inject/collect/cupti_sharing.h"
#include "inject/collect/worker.h"
#include "inject/graph/graph.h"
#include "inject/graph/node_ids.h"
#include "inject/host/host.h"
#include "inject/host/spare_stack.h"

static CUpti_SubscriberHandle subscriber;

static const CUpti_CallbackId WATCHED_RESOURCES[] = {
    CUPTI_CBID_RESOURCE_MODULE_LOADED,
    CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
    CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
    CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
    CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING,
};

static void forget_context(CUcontext handle) {
    ht_context *context = ht_context_find(handle);
    HT_DEBUG("context %p goes, with %u launches unread", (void *)handle,
             context ? context->flights : 0);
    if (context)
        context->destroyed = true;
    ht_images_remove_context(handle);
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *data) {
    const CUpti_ModuleResourceData *module = data->resourceDescriptor;
    const CUpti_GraphData *graph = data->resourceDescriptor;
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
        ht_images_add(data->context, module);
    else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
        ht_images_remove(data->context, module->moduleId);
    else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        forget_context(data->context);
    else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
        ht_node_ids_cloned(graph->originalNode, graph->node);
    else if (id == CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING)
        ht_graph_source_gone(graph->graph);
}

typedef struct callback {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    const void *data;
} callback;

static void handle(void *argument) {
    const callback *call = argument;
    if (call->domain == CUPTI_CB_DOMAIN_DRIVER_API)
        ht_calls_handle(call->id, call->data);
    else if (call->domain == CUPTI_CB_DOMAIN_RESOURCE && ht_worker_is_running())
        on_resource(call->id, call->data);
}

static void CUPTIAPI dispatch(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void *data) {
    (void)unused;
    // The program's own subscriber sees a call as the program made it.
    bool program_first = domain == CUPTI_CB_DOMAIN_DRIVER_API &&
                         ((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_ENTER;
    if (program_first && !ht_in_tracer)
        ht_cupti_sharing_notify(domain, id, data);
    int program_errno = errno;
    ht_spare_stack_call(handle, &(callback){domain, id, data});
    errno = program_errno;
    if (!program_first && !(ht_in_tracer && domain == CUPTI_CB_DOMAIN_DRIVER_API))
        ht_cupti_sharing_notify(domain, id, data);
}

static bool is_watched(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    for (size_t i = 0; domain == CUPTI_CB_DOMAIN_RESOURCE && i < HT_COUNT(WATCHED_RESOURCES); i++)
        if (WATCHED_RESOURCES[i] == id)
            return true;
    return domain == CUPTI_CB_DOMAIN_DRIVER_API && ht_calls_are_watching(id);
}

static void enable_watched(void) {
    ht_calls_choose();
    // An older CUPTI rejects the newest ids, which its driver's programs do not call.
    for (CUpti_CallbackId id = 0; id < HT_DRIVER_CALLS; id++)
        if (ht_calls_are_watching(id))
            HT_CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    for (size_t i = 0; i < HT_COUNT(WATCHED_RESOURCES); i++)
        HT_CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                 WATCHED_RESOURCES[i]);
}

bool ht_callbacks_subscribe(ht_error *error) {
    CUptiResult result = ht_cuda_api.cuptiSubscribe(&subscriber, dispatch, NULL);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return HT_FAIL(error, "another profiler or debugger holds CUPTI, which serves one at a "
                              "time, so nothing was traced. Run the program without it");
    if (!ht_cupti_succeeded(result, "cuptiSubscribe"))
        return HT_FAIL(error,
                       "CUPTI did not start (%s). Check with `hopper-trace doctor` that it suits "
                       "the driver",
                       ht_cuda_api_failure());
    enable_watched();
    ht_cupti_sharing_start(subscriber, is_watched);
    return true;
}
