function(ht_kernels_script name)
  add_test(NAME kernels_${name}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py ${ARGN})
endfunction()

ht_kernels_script(recordings $<TARGET_FILE:hopper-trace-report>)

if(NOT HT_HAVE_CUDA)
  return()
endif()

ht_unit_test(kernels_schedule SOURCES test_schedule.cu)
target_include_directories(kernels_schedule PRIVATE ${PROJECT_SOURCE_DIR}/kernels)

ht_kernels_script(usage $<TARGET_FILE:gemm-ladder>)
ht_kernels_script(regions ${CMAKE_CUDA_COMPILER} ${HT_NVDISASM} $<TARGET_FILE:CUDA::nvrtc>)

ht_program(kernels_checker SOURCES test_checker.c LINK ht_ladder)
add_test(NAME kernels_checker COMMAND kernels_checker)
ht_kernels_script(results ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(kernels_checker kernels_results PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)

ht_program(bench-regions SOURCES bench_regions.c unmarked.cu LINK ht_ladder)
set_target_properties(kernels_checker bench-regions PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
