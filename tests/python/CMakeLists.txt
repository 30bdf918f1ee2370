# The Python package, on the mock driver. `make test-package` runs test_packages.py.
if(NOT TARGET inject-scenario)
  return()
endif()

add_library(mock-workload MODULE workload.c)
ht_configure(mock-workload)
target_include_directories(mock-workload PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(mock-workload PRIVATE inject-scenario ${HT_CMOCKA})
set_target_properties(mock-workload PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(environment HT_BUILD=${PROJECT_BINARY_DIR})
if(HT_SANITIZE) # Python was built without it, and so must load it first.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment HT_PRELOAD=${asan})
endif()
foreach(topic blocks origins)
  add_test(NAME python-${topic}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(python-${topic} PROPERTIES ENVIRONMENT "${environment}")
endforeach()

# Only with `ctest -C slurm`.
add_test(NAME python-slurm CONFIGURATIONS slurm
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_slurm.py)
set_tests_properties(python-slurm PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
