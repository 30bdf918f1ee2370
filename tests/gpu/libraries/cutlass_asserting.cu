// The ping-pong GEMM as a build that forgets NDEBUG makes it.
#undef NDEBUG
#include "libraries/cutlass_gemm.cuh"

static Case pingpong("pingpong", CutlassPingPong::run);
