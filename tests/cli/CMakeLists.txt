add_library(mock-cuda SHARED mock_cuda.c)
ht_configure(mock-cuda)
set_target_properties(mock-cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock)
ht_program(mock-traced SOURCES mock_traced.c LINK ht_sample_trace)
set_target_properties(mock-traced PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(name commands record)
  add_test(NAME cli-${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(cli-${name} PROPERTIES ENVIRONMENT HT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
