add_library(mock-cuda SHARED mock_cuda.c)
ht_configure(mock-cuda)
set_target_properties(mock-cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock)
ht_test_program(mock-traced SOURCES mock_traced.c LINK ht_sample_trace)
ht_fuzzer(fuzz-fatbin SOURCES fuzz_fatbin.c LINK ht_fatbin ht_cubin ht_format_common)

set(suites commands files record install)
if(HT_HAVE_CUDA AND HT_NVDISASM)
  list(APPEND suites inspect)
endif()
set(environment HT_BUILD=${PROJECT_BINARY_DIR} HT_CMAKE=${CMAKE_COMMAND}
                HT_NVCC=${CMAKE_CUDA_COMPILER} HT_NVDISASM=${HT_NVDISASM})
foreach(suite ${suites})
  add_test(NAME cli-${suite}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py)
  set_tests_properties(cli-${suite} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
