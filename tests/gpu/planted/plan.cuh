// One pipelined product, written in many styles, in which each cause of idle tensor cores can be
// planted by an option. With none it keeps them busy.
//
// A tile is the sum over its steps of A[tile][step] x B^T. B is loaded once, and a tile leaves only
// its rows' sums, so neither the memory system nor the epilogue is a limit until it is made one.
// The values are 0, 1 and -1: results are exact, and the GPU has no need to lower its clock.
#pragma once

#include "common/wgmma.cuh"
#include "support/waits.cuh"

#include <type_traits>

constexpr int ROW_BYTES = 128, BOX_ROWS = 64, B_ROWS = 256, MOST_STAGES = 8, MOST_SMS = 256;
constexpr int BOX_BYTES = BOX_ROWS * ROW_BYTES;
constexpr int CYCLES_PER_BOX = 512; // four WGMMAs

enum class Producer {
    FirstWarpgroup,
    LastWarp,
    None
};
enum class Layout {
    Arrays,
    Pairs,
    InStages
};
enum class Release {
    OneThread,
    EachWarp,
    EachThread
};
enum class Turns {
    None,
    NamedBarriers,
    Mbarriers
};
enum class Split {
    None,
    EachWarpSpins,
    OneThreadSpins
};
enum class Serial {
    No,
    ByCompiler,
    ByHand
};
enum class Type {
    Bf16,
    Fp8,
    Sparse
};

// A style overrides some of these.
struct Style {
    static constexpr Producer producer = Producer::FirstWarpgroup;
    static constexpr int consumers = 2;
    static constexpr int in_flight = 1; // the argument of wait_group in each step
    static constexpr int cluster = 1;
    static constexpr bool primed = false; // stages start free by arrivals, not by parity 1
    static constexpr bool gated = false;
    static constexpr WaitForm wait = WaitForm::Assembly;
    static constexpr Layout layout = Layout::Arrays;
    static constexpr Release release = Release::OneThread;
    static constexpr Turns turns = Turns::None;
    static constexpr Split split = Split::None;
    static constexpr Serial serial = Serial::No;
    static constexpr Type type = Type::Bf16;
};

// Consumers that take turns each have a tile of their own.
template <class S>
constexpr int BOXES = S::turns == Turns::None ? S::consumers : 1;

template <class S>
constexpr int THREADS = 128 * S::consumers + (S::producer == Producer::FirstWarpgroup ? 128
                                              : S::producer == Producer::LastWarp     ? 32
                                                                                      : 0);

// Zeroed before each launch.
struct Scratch {
    // Each SM's first entry, inverted so that both are maxima, and last exit. They time a launch
    // with no help from the tracer.
    unsigned long long inverted_entry[MOST_SMS], exit[MOST_SMS];
    uint32_t partial_ready[MOST_SMS][8];
    uint32_t started, gave_up;
};

// Cycles of work at each place.
struct Delays {
    uint32_t entry, before_free_wait, before_load, step, epilogue, gate;
};

struct Plan {
    CUtensorMap a, b;
    float *out; // for each row of each tile, four partial sums
    Scratch *scratch;
    int tiles, stages;
    int steps[2], passes[2]; // for even and odd CTAs; a pass multiplies the stage once
    int panels, period;      // A repeats after so many tiles and steps; the second is a power of 2
    int lag;                 // how many stages a consumer holds on to after a step
    bool late_handoff, verbose;
    Delays delays;
};

template <class S>
struct Shared {
    struct alignas(1024) PlainStage {
        uint8_t boxes[BOXES<S>][BOX_BYTES];
    };
    struct StageWithBarriers : PlainStage {
        Barrier empty, full;
    };

    alignas(1024) uint8_t b[B_ROWS * ROW_BYTES];
    std::conditional_t<S::layout == Layout::InStages, StageWithBarriers, PlainStage>
        stages[MOST_STAGES];
    Barrier ring[2 * MOST_STAGES];
    Barrier b_loaded, gate, turn[2];

    DEVICE Barrier &full(int stage) {
        if constexpr (S::layout == Layout::InStages)
            return stages[stage].full;
        else
            return ring[S::layout == Layout::Pairs ? 2 * stage : stage];
    }

    DEVICE Barrier &empty(int stage) {
        if constexpr (S::layout == Layout::InStages)
            return stages[stage].empty;
        else
            return ring[S::layout == Layout::Pairs ? 2 * stage + 1 : MOST_STAGES + stage];
    }
};

struct Cursor {
    int stage = 0;
    uint32_t parity = 0;

    DEVICE void advance(int stages) {
        if (++stage == stages) {
            stage = 0;
            parity ^= 1;
        }
    }

    DEVICE void skip(int steps, int stages) {
        parity ^= (stage + steps) / stages % 2;
        stage = (stage + steps) % stages;
    }
};
