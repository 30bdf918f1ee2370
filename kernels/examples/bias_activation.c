// gelu(A x B^T + bias), three ways. A graph narrows the gaps between the three launches; fusing
// removes the gaps and two passes over the output.
#include "examples/elementwise.h"
#include "examples/example.h"
#include "program/check.h"

static void launch_separately(const void *gemm) {
    HT_CUDA(ht_gemm_deferred_store.launch(gemm));
    HT_CUDA(ht_elementwise_add_bias(gemm));
    HT_CUDA(ht_elementwise_gelu(gemm));
}

typedef struct replay {
    cudaGraphExec_t graph;
    cudaStream_t stream;
} replay;

static replay capture(const ht_gemm *gemm) {
    replay captured = {.stream = gemm->stream};
    cudaGraph_t graph;
    HT_CUDA(cudaStreamBeginCapture(gemm->stream, cudaStreamCaptureModeGlobal));
    launch_separately(gemm);
    HT_CUDA(cudaStreamEndCapture(gemm->stream, &graph));
    HT_CUDA(cudaGraphInstantiate(&captured.graph, graph, 0));
    HT_CUDA(cudaGraphDestroy(graph));
    return captured;
}

static void launch_graph(const void *context) {
    const replay *captured = context;
    HT_CUDA(cudaGraphLaunch(captured->graph, captured->stream));
}

static void launch_fused(const void *gemm) {
    HT_CUDA(ht_gemm_fused.launch(gemm));
}

int main(int argc, char **argv) {
    ht_problem problem = ht_example_problem(
        argc, argv, "Runs a GEMM, a bias and GELU as three launches, as a graph, and fused.",
        HT_GEMM_FUSED, 2048);
    replay captured;
    ht_contestant ways[] = {
        {.name = "separate", .launch = launch_separately, .context = &problem.gemm},
        {.name = "graph", .launch = launch_graph, .context = &captured},
        {.name = "fused", .launch = launch_fused, .context = &problem.gemm},
    };

    ht_example_check(&problem, &ways[2]);
    problem.tolerance += 0.05f; // Separate passes round values of up to 8 to bf16 twice more.
    const uint64_t separate = ht_example_check(&problem, &ways[0]);
    captured = capture(&problem.gemm);
    if (ht_example_check(&problem, &ways[1]) != separate)
        ht_die(HT_EXIT_FAILED, "the graph gave other bits than the launches that it captured");

    ht_example_race(&problem, ways, 3);
    HT_CUDA(cudaGraphExecDestroy(captured.graph));
    ht_problem_destroy(&problem);
    return 0;
}
