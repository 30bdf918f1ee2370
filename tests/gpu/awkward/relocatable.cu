// Some of the same kernels, built with -rdc, which leaves addresses as relocations in the code.
#include "awkward/system_calls.cu"
#include "awkward/variables.cu"
