ht_unit_test(faults-synthetic SOURCES test_synthetic.c LINK ht_faults ht_sample_trace)
ht_unit_test(faults-altered SOURCES test_altered.c LINK ht_faults ht_sample_trace)
ht_unit_test(faults-warnings SOURCES test_warnings.c LINK ht_sketch)
if(TARGET inject-scenario)
  ht_unit_test(faults-mock-watchdog SOURCES test_watchdog.c LINK inject-scenario)
endif()

foreach(suite recordings live)
  add_test(NAME faults-${suite}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py)
  set_tests_properties(faults-${suite} PROPERTIES ENVIRONMENT HT_BUILD=${PROJECT_BINARY_DIR})
endforeach()

if(HT_HAVE_CUDA AND HT_NVDISASM)
  add_test(NAME faults-inspect
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_inspect.py)
  set_tests_properties(faults-inspect PROPERTIES ENVIRONMENT
    "HT_BUILD=${PROJECT_BINARY_DIR};HT_NVCC=${CMAKE_CUDA_COMPILER};HT_NVDISASM=${HT_NVDISASM}")
endif()
