# Helpers that give every target the same flags and every test the same shape.

if(HT_SANITIZE OR HT_FUZZ)
  set(sanitizers -fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitizers};-g1;-O1;-fno-omit-frame-pointer>")
  add_link_options("$<HOST_LINK:${sanitizers}>")
endif()
if(HT_FUZZ)
  # Clang alone objects to NULL + 0, which is the end of every empty array here.
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link;-fno-sanitize=pointer-overflow>")
  add_custom_target(fuzzers)
endif()

function(ht_configure target)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE HT_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C>:-Wall -Wextra -Wshadow>)
  if(HT_WERROR)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C>:-Werror>)
  endif()
endfunction()

# ht_library(NAME SOURCES file... [LINK library...])
function(ht_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  ht_configure(${name})
endfunction()

# ht_program(NAME SOURCES file... [LINK library...])
function(ht_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  ht_configure(${name})
endfunction()

# ht_unit_test(NAME SOURCES file... [LINK library...]): a cmocka program under CTest.
function(ht_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  ht_test_program(${name} SOURCES ${ARG_SOURCES} LINK ${ARG_LINK} ${HT_CMOCKA})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE HT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                             HT_BINARY_DIR="${PROJECT_BINARY_DIR}")
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# ht_test_program(NAME SOURCES file... [LINK library...]): a program that only tests use.
function(ht_test_program name)
  ht_program(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# ht_fuzzer(NAME SOURCES file... [LINK library...]): a libFuzzer program, with HT_FUZZ. Other builds
# only compile it, so that it keeps up with the code.
function(ht_fuzzer name)
  if(HT_FUZZ)
    ht_test_program(${name} ${ARGN})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
  else()
    cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
    add_library(${name} OBJECT ${ARG_SOURCES})
    target_link_libraries(${name} PRIVATE ${ARG_LINK})
    ht_configure(${name})
  endif()
endfunction()

# Adds a directory of CUDA programs. With HT_CUBINS_FROM it gives only what it would without nvcc.
function(ht_add_device_code directory)
  if(HT_CUBINS_FROM)
    set(HT_HAVE_CUDA OFF)
  endif()
  add_subdirectory(${directory})
endfunction()
