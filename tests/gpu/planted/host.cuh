// Sets up, launches and checks the product, whatever its style.
#pragma once

#include "planted/plan.cuh"
#include "support/harness.cuh"

struct Product {
    void (*kernel)(Plan);
    int threads, shared_bytes, boxes, cluster, in_flight;
    Type type;
    bool split;
};

void run_product(const Product &product);

// Makes a case of a style. Needs kernel.cuh.
#define STYLE_CASE(name, S)                                                                        \
    static Case S##_case(name, [] {                                                                \
        run_product({product<S>, THREADS<S>, sizeof(Shared<S>), BOXES<S>, S::cluster,              \
                     S::in_flight, S::type, S::split != Split::None});                             \
    })
