ht_library(ht_picture_fixture SOURCES fixture.c LINK ht_timeline ht_simulator ${HT_CMOCKA})
ht_unit_test(pictures-bars SOURCES test_bars.c LINK ht_timeline)
ht_unit_test(pictures-palette SOURCES test_palette.c LINK ht_timeline)
ht_unit_test(pictures-program SOURCES test_program.c LINK ht_picture_fixture)
ht_unit_test(pictures-views SOURCES test_views.c LINK ht_picture_fixture)

set(suites hangs svg)
if(TARGET ht_viewer)
  ht_unit_test(pictures-viewer SOURCES test_viewer.c LINK ht_picture_fixture ht_viewer)
  ht_test_program(bench-viewer SOURCES bench_viewer.c LINK ht_simulator ht_viewer)
  set_tests_properties(pictures-viewer PROPERTIES ENVIRONMENT
    "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0")
  list(APPEND suites screenshots window window_recordings)
endif()
foreach(suite ${suites})
  add_test(NAME pictures-${suite}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py)
  set_tests_properties(pictures-${suite} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT HT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
if(TARGET ht_viewer)
  set_tests_properties(pictures-window pictures-window_recordings PROPERTIES LABELS window)
endif()
