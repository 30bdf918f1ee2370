// Styles in which two consumers share each tile.
#include "planted/host.cuh"
#include "planted/kernel.cuh"

struct Pair : Style {};
STYLE_CASE("pair", Pair);

struct PairLast : Style {
    static constexpr Producer producer = Producer::LastWarp;
    static constexpr int in_flight = 0;
    static constexpr bool primed = true;
    static constexpr WaitForm wait = WaitForm::Hint;
    static constexpr Layout layout = Layout::InStages;
    static constexpr Release release = Release::EachWarp;
};
STYLE_CASE("pair_last", PairLast);

struct Gated : Style {
    static constexpr bool gated = true;
};
STYLE_CASE("gated", Gated);

struct Fp8 : Style {
    static constexpr Type type = Type::Fp8;
};
STYLE_CASE("fp8", Fp8);

struct Sparse : Style {
    static constexpr Type type = Type::Sparse;
};
STYLE_CASE("sparse", Sparse);

struct Cluster : Style {
    static constexpr int cluster = 2;
};
STYLE_CASE("cluster", Cluster);

struct ClusterLast : PairLast {
    static constexpr int cluster = 2;
    static constexpr WaitForm wait = WaitForm::Cluster;
};
STYLE_CASE("cluster_last", ClusterLast);

struct Unified : Style {
    static constexpr Producer producer = Producer::None;
    static constexpr WaitForm wait = WaitForm::Try;
};
STYLE_CASE("unified", Unified);

struct UnifiedDrained : Unified {
    static constexpr int in_flight = 0;
};
STYLE_CASE("unified_drained", UnifiedDrained);
