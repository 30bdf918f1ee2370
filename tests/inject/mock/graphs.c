// The mock's graphs: chains of kernel nodes, made by capture.
#include "inside.h"

enum {
    NODES = 8,
};

struct CUgraphNode_st {
    CUgraph graph;
    mock_work work;
    void *arguments[2];
};

struct CUgraph_st {
    uint32_t id;
    bool destroyed;
    size_t count;
    struct CUgraphNode_st nodes[NODES];
};

struct CUgraphExec_st {
    struct CUgraph_st copy;
    uint64_t flags;
};

static struct CUgraphExec_st store[512];
static atomic_uint made;

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags) {
    uint32_t id = ++made + flags;
    *phGraph = &store[id].copy;
    (*phGraph)->id = id;
    return CUDA_SUCCESS;
}

static CUresult destroy(CUgraph graph) {
    MOCK_REQUIRE(!graph->destroyed, "a graph was destroyed twice");
    mock_resource(CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING, &(CUpti_GraphData){.graph = graph});
    graph->destroyed = true;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph) {
    MOCK_CALL(cuGraphDestroy, destroy(p.hGraph), hGraph);
}

void mock_capture(CUgraph graph, const mock_work *work) {
    MOCK_REQUIRE(!work->function || !work->function->module->code.is_twin, "a twin was captured");
    CUgraphNode node = &graph->nodes[graph->count];
    *node = (struct CUgraphNode_st){graph, *work, {&node->work.job, &node->work.steps}};
    node->work.node_id = (uint64_t)graph->id << 32 | graph->count++;
}

static CUresult begin_capture(CUstream stream) {
    mock_captures++;
    return cuGraphCreate(&stream->capture, 0);
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode) {
    MOCK_CALL(cuStreamBeginCapture_v2, begin_capture(p.hStream), hStream, mode);
}

static CUresult end_capture(CUstream stream, CUgraph *graph) {
    *graph = stream->capture;
    stream->capture = NULL;
    mock_captures--;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
    MOCK_CALL(cuStreamEndCapture, end_capture(p.hStream, p.phGraph), hStream, phGraph);
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus) {
    *captureStatus = mock_stream(hStream)->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                   : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

static size_t index_of(CUgraphNode node) {
    MOCK_REQUIRE(!node->graph->destroyed, "a node of a destroyed graph was used");
    return (size_t)(node - node->graph->nodes);
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes) {
    for (size_t i = 0; nodes && i < hGraph->count; i++)
        nodes[i] = &hGraph->nodes[i];
    *numNodes = hGraph->count;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode hNode, CUgraphNodeType *type) {
    index_of(hNode);
    *type = hNode->work.allocates ? CU_GRAPH_NODE_TYPE_MEM_ALLOC : CU_GRAPH_NODE_TYPE_KERNEL;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode hNode, CUgraphNode *dependencies,
                                       CUgraphEdgeData *edgeData, size_t *numDependencies) {
    (void)edgeData;
    *numDependencies = index_of(hNode) > (mock_quirk("two-roots") ? 1 : 0);
    if (dependencies && *numDependencies)
        dependencies[0] = hNode - 1;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode hNode, CUDA_MEM_ALLOC_NODE_PARAMS *params_out) {
    params_out->bytesize = hNode->work.allocates;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode hNode, CUDA_KERNEL_NODE_PARAMS *nodeParams) {
    index_of(hNode);
    *nodeParams = (CUDA_KERNEL_NODE_PARAMS){.func = hNode->work.function,
                                            hNode->work.ctas,
                                            1,
                                            1,
                                            hNode->work.threads,
                                            1,
                                            1,
                                            hNode->work.shared_bytes,
                                            .kernelParams = hNode->arguments};
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode hNode, CUkernelNodeAttrID attr,
                                       CUkernelNodeAttrValue *value_out) {
    index_of(hNode);
    memset(value_out, 0, sizeof *value_out);
    if (attr == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        value_out->clusterDim.x = hNode->work.cluster;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetEnabled(CUgraphExec hGraphExec, CUgraphNode hNode, unsigned *isEnabled) {
    *isEnabled = index_of(hNode) < hGraphExec->copy.count;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecGetFlags(CUgraphExec hGraphExec, cuuint64_t *flags) {
    *flags = hGraphExec ? hGraphExec->flags : 0;
    return hGraphExec ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *nodeId) {
    *nodeId = node->work.node_id;
    return CUPTI_SUCCESS;
}

static CUresult copy_nodes(CUgraph to, CUgraph from) {
    for (size_t i = 0; i < from->count; i++) {
        uint32_t cluster = (to->count ? to : from)->nodes[i].work.cluster;
        bool was_set = to->nodes[i].work.was_set;
        to->nodes[i].work = from->nodes[i].work;
        to->nodes[i].work.was_set = was_set;
        to->nodes[i].work.updated_cluster = from->nodes[i].work.cluster;
        to->nodes[i].work.cluster = cluster;
        to->nodes[i].work.node_id = (uint64_t)to->id << 32 | i;
    }
    to->count = from->count;
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *phGraphClone, CUgraph originalGraph) {
    MOCK_REQUIRE(!originalGraph->destroyed, "a destroyed graph was cloned");
    cuGraphCreate(phGraphClone, 0);
    for (size_t i = 0; i < originalGraph->count; i++)
        mock_capture(*phGraphClone, &originalGraph->nodes[i].work);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeFindInClone(CUgraphNode *phNode, CUgraphNode hOriginalNode,
                                CUgraph hClonedGraph) {
    *phNode = &hClonedGraph->nodes[index_of(hOriginalNode)];
    return CUDA_SUCCESS;
}

// It stays as a node that does nothing.
CUresult cuGraphDestroyNode(CUgraphNode hNode) {
    MOCK_CALL(cuGraphDestroyNode, (p.hNode->work.function = NULL, CUDA_SUCCESS), hNode);
}

static CUresult instantiate(CUgraphExec *exec, CUgraph graph, uint64_t flags) {
    static int count;
    if (mock_quirk("three-graphs") && ++count > 3)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUgraph copy;
    cuGraphCreate(&copy, 0);
    copy_nodes(copy, graph);
    for (size_t i = 0; i < graph->count; i++)
        mock_resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                      &(CUpti_GraphData){copy, graph, &copy->nodes[i], &graph->nodes[i],
                                         .nodeType = CU_GRAPH_NODE_TYPE_KERNEL});
    *exec = (CUgraphExec)copy;
    (*exec)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags) {
    MOCK_CALL(cuGraphInstantiateWithFlags, instantiate(p.phGraphExec, p.hGraph, p.flags),
              phGraphExec, hGraph, flags);
}

CUresult cuGraphExecUpdate(CUgraphExec hGraphExec, CUgraph hGraph,
                           CUgraphExecUpdateResultInfo *resultInfo) {
    MOCK_CALL(cuGraphExecUpdate_v2, copy_nodes(&p.hGraphExec->copy, p.hGraph), hGraphExec, hGraph,
              resultInfo);
}

static CUresult set_node(CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *to) {
    mock_work *current = &exec->copy.nodes[index_of(node)].work;
    mock_work work = {to->func,
                      to->gridDimX,
                      to->blockDimX,
                      to->sharedMemBytes,
                      .node_id = current->node_id,
                      .cluster = current->cluster,
                      .was_set = true,
                      .updated_cluster = current->updated_cluster};
    CUresult result = mock_read_arguments(&work, to->kernelParams, to->extra);
    if (result == CUDA_SUCCESS)
        *current = work;
    return result;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                        const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
    MOCK_CALL(cuGraphExecKernelNodeSetParams_v2, set_node(p.hGraphExec, p.hNode, p.nodeParams),
              hGraphExec, hNode, nodeParams);
}

static CUresult upload(CUgraphExec exec) {
    for (size_t i = 0; i < exec->copy.count; i++) {
        mock_work *work = &exec->copy.nodes[i].work;
        work->cluster = work->was_set ? work->updated_cluster : work->cluster;
        work->was_set = false;
        if (work->allocates && mock_allocate_for_graph(work->allocates))
            return CUDA_ERROR_OUT_OF_MEMORY;
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec hGraphExec, CUstream hStream) {
    MOCK_CALL(cuGraphUpload, upload(p.hGraph), hGraphExec, hStream);
}

static CUresult replay(CUgraphExec exec, CUstream stream) {
    CUresult result = upload(exec);
    for (size_t i = 0; !result && i < exec->copy.count; i++)
        if (exec->copy.nodes[i].work.function)
            mock_enqueue(mock_stream(stream), &exec->copy.nodes[i].work);
    return result;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
    MOCK_CALL(cuGraphLaunch, replay(p.hGraph, p.hStream), hGraphExec, hStream);
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
    MOCK_CALL(cuGraphExecDestroy, destroy(&p.hGraphExec->copy), hGraphExec);
}

bool mock_graph_is_destroyed(CUgraph graph) {
    return graph->destroyed;
}
