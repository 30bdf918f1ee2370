ht_library(ht_simulator SOURCES pipeline.c simulator.c LINK ht_format)
target_include_directories(ht_simulator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
ht_test_program(ht-simulate SOURCES simulate.c LINK ht_simulator)
ht_test_program(ht-write-timeline SOURCES write_timeline.c LINK ht_format)

ht_unit_test(reports-line-shares SOURCES test_lines.c LINK ht_analysis ht_sample_trace)
ht_unit_test(reports-marks SOURCES test_marks.c LINK ht_analysis ht_sample_trace ht_twin)
ht_unit_test(reports-model SOURCES test_model.c LINK ht_analysis ht_simulator)
ht_unit_test(reports-properties SOURCES invariants.c test_properties.c LINK ht_analysis ht_simulator)
ht_unit_test(reports-structure SOURCES test_structure.c LINK ht_analysis ht_sample_trace)
ht_unit_test(reports-what-if SOURCES test_what_if.c LINK ht_analysis ht_simulator)

foreach(suite commands lines patterns recordings simulated summary)
  add_test(NAME reports-${suite}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py)
  set_tests_properties(reports-${suite} PROPERTIES ENVIRONMENT HT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
