ht_library(ht_simulator SOURCES pipeline.c simulator.c LINK ht_format)
target_include_directories(ht_simulator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
ht_program(ht-simulate SOURCES simulate.c LINK ht_simulator)
set_target_properties(ht-simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
