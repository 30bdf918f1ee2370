if(NOT HT_HAVE_CUDA)
  return()
endif()

ht_library(ht_ladder
  SOURCES 1_no_overlap.cu 2_ring.cu 3_specialized.cu 4_persistent.cu 5_multicast.cu
          6_async_epilogue.cu 7_ping_pong.cu 8_stream_k.cu 9_deferred_store.cu
          fp8.cu sparse.cu fused.cu
          common/launch.cu program/check.c program/data.cu program/problem.c program/timing.c
  LINK CUDA::cudart_static m)
target_include_directories(ht_ladder PUBLIC . ${PROJECT_SOURCE_DIR}/tracer/include)
target_compile_options(ht_ladder PUBLIC $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)

ht_program(gemm-ladder
  SOURCES program/main.c program/options.c program/catalog.c program/cublas.c
  LINK ht_ladder CUDA::cublas CUDA::cublasLt)

ht_program(example-bias-activation
  SOURCES examples/bias_activation.c examples/example.c examples/elementwise.cu LINK ht_ladder)
ht_program(example-dependent-launch
  SOURCES examples/dependent_launch.c examples/example.c LINK ht_ladder)
