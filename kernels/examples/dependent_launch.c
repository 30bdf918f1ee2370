// A chain of GEMMs, each taking the one before as its A. With programmatic dependent launch, a
// GEMM's CTAs move onto SMs as those come free and set up their barriers; only their first load
// waits for the previous GEMM to end.
#include "examples/example.h"
#include "program/check.h"

enum {
    LINKS = 8
};

typedef struct chain {
    ht_gemm links[LINKS];
} chain;

// The results go to `spare` and to C by turns, and the last to C.
static chain make_chain(const ht_gemm *first, void *spare, bool dependent) {
    chain made;
    for (int i = 0; i < LINKS; i++) {
        made.links[i] = *first;
        made.links[i].a = i > 0 ? made.links[i - 1].c : first->a;
        made.links[i].c = (LINKS - i) % 2 ? first->c : spare;
        made.links[i].dependent = dependent && i > 0;
    }
    return made;
}

static void launch_chain(const void *context) {
    const chain *run = context;
    for (int i = 0; i < LINKS; i++)
        HT_CUDA(ht_gemm_deferred_store.launch(&run->links[i]));
}

int main(int argc, char **argv) {
    ht_problem problem = ht_example_problem(
        argc, argv, "Chains eight GEMMs, with and without programmatic dependent launch.",
        HT_GEMM_BF16, 2048);
    void *spare;
    HT_CUDA(cudaMalloc(&spare, (size_t)problem.gemm.m * problem.gemm.n * 2));
    const chain plain = make_chain(&problem.gemm, spare, false);
    const chain dependent = make_chain(&problem.gemm, spare, true);
    ht_contestant ways[] = {
        {.name = "plain", .launch = launch_chain, .context = &plain},
        {.name = "dependent", .launch = launch_chain, .context = &dependent},
    };

    // The reference checks the last link. A link that started too early would change the bits.
    ht_problem last_link = problem;
    last_link.dense_a = spare;
    const uint64_t expected = ht_example_check(&last_link, &ways[0]);
    if (ht_example_check(&last_link, &ways[1]) != expected)
        ht_die(HT_EXIT_FAILED, "dependent launches gave other bits than plain ones");

    ht_example_race(&problem, ways, 2);
    HT_CUDA(cudaFree(last_link.reference));
    HT_CUDA(cudaFree(spare));
    ht_problem_destroy(&problem);
    return 0;
}
