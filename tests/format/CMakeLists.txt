ht_library(ht_sample_trace SOURCES sample.c LINK ht_format ${HT_CMOCKA})
target_compile_definitions(ht_sample_trace PRIVATE HT_BINARY_DIR="${PROJECT_BINARY_DIR}")

ht_unit_test(format-round-trip SOURCES test_round_trip.c LINK ht_sample_trace)
ht_unit_test(format-damage SOURCES test_damage.c LINK ht_sample_trace)
ht_unit_test(format-text SOURCES test_text.c LINK ht_format)
ht_unit_test(format-edits SOURCES test_edits.c fuzz_trace.c LINK ht_sample_trace)
ht_fuzzer(fuzz-trace SOURCES fuzz_trace.c LINK ht_sample_trace)
ht_test_program(bench-format SOURCES bench_format.c LINK ht_sample_trace)
