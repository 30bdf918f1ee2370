# The page and the exports, in a real browser. See harness.js for what they need.

foreach(name views handling text limits export perfetto)
  # Node may be installed after CMake has run. Outside CI, its absence only skips the test.
  add_test(NAME page_${name} COMMAND sh -c [[command -v node || test "$CI" || exit 77 && node "$0"]]
                                     ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.js)
  set_tests_properties(page_${name} PROPERTIES
    ENVIRONMENT HT_BUILD=${PROJECT_BINARY_DIR} LABELS browser SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
set_tests_properties(page_export PROPERTIES LABELS "")

ht_unit_test(page_thinning SOURCES thinning.c LINK ht_html)
