# The page and the exports, in a real browser. See harness.js for what they need.
find_program(HT_NODE node)

foreach(name views handling text limits export perfetto)
  if(HT_NODE)
    add_test(NAME page_${name} COMMAND ${HT_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.js)
  else()
    add_test(NAME page_${name} COMMAND sh -c "echo 'node is missing'; test -z \"$CI\" && exit 77")
  endif()
  set_tests_properties(page_${name} PROPERTIES
    ENVIRONMENT HT_BUILD=${PROJECT_BINARY_DIR} LABELS page SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

ht_unit_test(page_thinning SOURCES thinning.c LINK ht_html)
