#include "program/options.h"

#include "program/catalog.h"
#include "program/check.h"
#include "program/problem.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "usage: gemm-ladder [options]\n"
    "\n"
    "Checks and times Hopper GEMMs, C[m][n] = A[m][k] x B[n][k]^T, on random data.\n"
    "\n"
    "  --list            name the kernels\n"
    "  --kernel A,B,...  run these (default: all, cuBLAS included)\n"
    "  --m, --n, --k N   the shape (default: 4096 each)\n"
    "  --size N          the same N for all three\n"
    "  --stages N        stages in the ring (default: as many as fit)\n"
    "  --launches N      launches in a row, for each kernel in each round (default: 10)\n"
    "  --rounds N        rounds of timing (default: 15; 0 only checks)\n"
    "  --rest MS         idle this long before each kernel's turn, which then opens with\n"
    "                    one untimed launch (default: 5; 0 runs the GPU into its power limit)\n"
    "  --dependent       use programmatic dependent launch in the kernels that support it\n"
    "  --hash            instead of timing, hash the output of each of --launches launches\n"
    "  --no-check        skip the first launch, which is checked against an fp64 reference\n"
    "  --seed N          for the random data (default: 0)\n"
    "\n"
    "Exit status: 0; 1 for a wrong result or a CUDA error; 2 for bad usage; 77 with no Hopper.\n";

static const struct option OPTIONS[] = {
    {"help", no_argument, NULL, 'h'},           {"list", no_argument, NULL, 'l'},
    {"kernel", required_argument, NULL, 'K'},   {"m", required_argument, NULL, 'm'},
    {"n", required_argument, NULL, 'n'},        {"k", required_argument, NULL, 'k'},
    {"size", required_argument, NULL, 'z'},     {"stages", required_argument, NULL, 's'},
    {"launches", required_argument, NULL, 'L'}, {"rounds", required_argument, NULL, 'r'},
    {"rest", required_argument, NULL, 'R'},     {"dependent", no_argument, NULL, 'd'},
    {"hash", no_argument, NULL, 'H'},           {"no-check", no_argument, NULL, 'C'},
    {"seed", required_argument, NULL, 'S'},     {NULL, 0, NULL, 0},
};

static void list_kernels(void) {
    for (const ht_gemm_kernel *const *kernel = ht_catalog; *kernel; kernel++)
        printf("%-18s %s\n", (*kernel)->name, (*kernel)->summary);
}

static void add_kernel(ht_options *options, const ht_gemm_kernel *kernel) {
    for (int i = 0; i < options->kernel_count; i++)
        if (options->kernels[i] == kernel)
            return;
    options->kernels[options->kernel_count++] = kernel;
}

static void add_named(ht_options *options, const char *name) {
    bool found = false;
    for (const ht_gemm_kernel *const *kernel = ht_catalog; *kernel; kernel++) {
        if (strcmp(name, "all") == 0 || strcmp(name, (*kernel)->name) == 0) {
            add_kernel(options, *kernel);
            found = true;
        }
    }
    if (!found)
        ht_die(HT_EXIT_USAGE, "there is no kernel '%s'; --list names them", name);
}

static int parse_side(const char *option) {
    return ht_parse_count(option, optarg, 1, HT_PROBLEM_MAX_SIDE);
}

static void apply(ht_options *options, int option) {
    switch (option) {
    case 'h': fputs(USAGE, stdout); exit(0);
    case 'l': list_kernels(); exit(0);
    case 'K':
        for (char *rest = optarg; rest;)
            add_named(options, strsep(&rest, ","));
        break;
    case 'm': options->m = parse_side("--m"); break;
    case 'n': options->n = parse_side("--n"); break;
    case 'k': options->k = parse_side("--k"); break;
    case 'z': options->m = options->n = options->k = parse_side("--size"); break;
    case 's': options->stages = ht_parse_count("--stages", optarg, 1, INT_MAX); break;
    case 'L': options->timing.launches = ht_parse_count("--launches", optarg, 1, INT_MAX); break;
    case 'r': options->timing.rounds = ht_parse_count("--rounds", optarg, 0, 10000); break;
    case 'R': options->timing.rest_ms = ht_parse_count("--rest", optarg, 0, 60000); break;
    case 'S': options->seed = ht_parse_count("--seed", optarg, 0, INT_MAX); break;
    case 'd': options->dependent = true; break;
    case 'H': options->hash = true; break;
    case 'C': options->check = false; break;
    default: ht_die(HT_EXIT_USAGE, "--help lists the options");
    }
}

static void require_supported(const ht_options *options, const ht_gemm_kernel *kernel) {
    ht_problem_require_shape(kernel->type, options->n, options->k);
    if (options->stages && kernel->max_stages &&
        (options->stages < kernel->min_stages || options->stages > kernel->max_stages))
        ht_die(HT_EXIT_USAGE, "%s runs with %d to %d stages, not %d; change --stages or --kernel",
               kernel->name, kernel->min_stages, kernel->max_stages, options->stages);
}

ht_options ht_options_parse(int argc, char **argv) {
    ht_options options = {.m = 4096,
                          .n = 4096,
                          .k = 4096,
                          .check = true,
                          .timing = {.rounds = 15, .launches = 10, .rest_ms = 5}};
    for (int option; (option = getopt_long(argc, argv, "h", OPTIONS, NULL)) != -1;)
        apply(&options, option);
    if (optind < argc)
        ht_die(HT_EXIT_USAGE, "unexpected argument '%s'; name kernels with --kernel", argv[optind]);
    if (options.kernel_count == 0)
        add_named(&options, "all");
    for (int i = 0; i < options.kernel_count; i++)
        require_supported(&options, options.kernels[i]);
    return options;
}
