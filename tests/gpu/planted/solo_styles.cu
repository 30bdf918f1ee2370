// Styles in which one consumer at a time feeds the tensor cores, so that nothing hides its gaps.
#include "planted/host.cuh"
#include "planted/kernel.cuh"

struct Solo : Style {
    static constexpr int consumers = 1;
    static constexpr WaitForm wait = WaitForm::Peek;
    static constexpr Release release = Release::EachThread;
};
STYLE_CASE("solo", Solo);

struct SoloLast : Style {
    static constexpr Producer producer = Producer::LastWarp;
    static constexpr int consumers = 1;
    static constexpr WaitForm wait = WaitForm::Test;
    static constexpr Layout layout = Layout::Pairs;
    static constexpr Release release = Release::EachWarp;
};
STYLE_CASE("solo_last", SoloLast);

struct SoloGated : Solo {
    static constexpr bool gated = true;
    static constexpr Layout layout = Layout::Pairs;
};
STYLE_CASE("solo_gated", SoloGated);

struct SoloDrained : Solo {
    static constexpr int in_flight = 0;
};
STYLE_CASE("solo_drained", SoloDrained);

struct SoloLastDrained : SoloLast {
    static constexpr int in_flight = 0;
};
STYLE_CASE("solo_last_drained", SoloLastDrained);

struct SoloWithCall : Solo {
    static constexpr Serial serial = Serial::ByCompiler;
};
STYLE_CASE("solo_with_call", SoloWithCall);

struct SoloLastSerial : SoloLastDrained {
    static constexpr Serial serial = Serial::ByHand;
};
STYLE_CASE("solo_last_serial", SoloLastSerial);

struct SoloSplit : Solo {
    static constexpr Split split = Split::OneThreadSpins;
};
STYLE_CASE("solo_split", SoloSplit);

struct SoloLastSplit : SoloLast {
    static constexpr Split split = Split::EachWarpSpins;
};
STYLE_CASE("solo_last_split", SoloLastSplit);

struct PingPong : Style {
    static constexpr Turns turns = Turns::Mbarriers;
};
STYLE_CASE("ping_pong", PingPong);

struct PingPongLast : Style {
    static constexpr Producer producer = Producer::LastWarp;
    static constexpr Turns turns = Turns::NamedBarriers;
    static constexpr WaitForm wait = WaitForm::Try;
    static constexpr Layout layout = Layout::InStages;
    static constexpr Release release = Release::EachWarp;
};
STYLE_CASE("ping_pong_last", PingPongLast);
