// One file, since reading CUTLASS's headers is much of the time that either takes to compile.
#include "libraries/cutlass_gemm.cuh"

static Case cooperative("cooperative", CutlassCooperative::run);
static Case pingpong("pingpong", CutlassPingPong::run);
