# The page and the exports, in a real browser. See harness.js for what they need.

# Any further arguments go to add_test.
function(page_test test file browser)
  # Node may be installed after CMake has run. Outside CI, its absence only skips the test.
  add_test(NAME ${test} ${ARGN}
           COMMAND sh -c [[command -v node || test "$CI" || exit 77 && node "$0"]]
                   ${CMAKE_CURRENT_SOURCE_DIR}/${file}.test.js)
  set_tests_properties(${test} PROPERTIES LABELS browser SKIP_RETURN_CODE 77 TIMEOUT 600
    ENVIRONMENT "HT_BUILD=${PROJECT_BINARY_DIR};HT_BROWSER=${browser}")
endfunction()

foreach(name figures recordings links views handling text limits export perfetto)
  page_test(page_${name} ${name} chromium)
endforeach()
# Firefox always runs what leans most on the browser, and the rest with `ctest -C firefox`.
page_test(firefox_links links firefox)
foreach(name figures recordings views handling text limits)
  page_test(firefox_${name} ${name} firefox CONFIGURATIONS firefox)
endforeach()
set_tests_properties(page_export PROPERTIES LABELS "")

ht_unit_test(page_thinning SOURCES thinning.c LINK ht_html)
