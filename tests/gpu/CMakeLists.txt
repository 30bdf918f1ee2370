ht_program(trace-facts SOURCES trace_facts.c LINK ht_format)
ht_program(program-facts SOURCES programs/program_facts.c LINK ht_format)
set_target_properties(trace-facts program-facts PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

if(NOT HT_HAVE_CUDA)
  return()
endif()

ht_library(ht_gpu_harness SOURCES support/harness.cu)
target_include_directories(ht_gpu_harness PUBLIC . ${PROJECT_SOURCE_DIR}/kernels)
target_compile_options(ht_gpu_harness PUBLIC -lineinfo)

# The program gpu-NAME. Each source in CUBINS also gives a target STEM_cubin, for the patcher's
# tests: cubins/STEM.cubin, kept from the program's own compilation.
function(ht_gpu_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;CUBINS;LINK" ${ARGN})
  set(kept ${CMAKE_CURRENT_BINARY_DIR}/${name}-kept)
  file(MAKE_DIRECTORY ${kept} ${PROJECT_BINARY_DIR}/cubins)
  ht_program(gpu-${name} SOURCES ${ARG_SOURCES} ${ARG_CUBINS} LINK ht_gpu_harness ${ARG_LINK})
  set_target_properties(gpu-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set_source_files_properties(${ARG_CUBINS} PROPERTIES COMPILE_OPTIONS "--keep;--keep-dir=${kept}")
  foreach(source ${ARG_CUBINS})
    get_filename_component(stem ${source} NAME_WE)
    set(cubin ${PROJECT_BINARY_DIR}/cubins/${stem}.cubin)
    add_custom_command(OUTPUT ${cubin} DEPENDS gpu-${name} WORKING_DIRECTORY ${kept} VERBATIM
      COMMAND sh -c "cp ${stem}.*cubin '${cubin}'") # Some versions of nvcc add the architecture.
    add_custom_target(${stem}_cubin ALL DEPENDS ${cubin})
    set_property(GLOBAL APPEND PROPERTY HT_TEST_CUBINS ${stem})
  endforeach()
endfunction()

ht_gpu_program(awkward
  CUBINS awkward/calls.cu awkward/copies.cu awkward/divergence.cu awkward/parameters.cu
         awkward/pointers.cu awkward/stack.cu awkward/system_calls.cu awkward/variables.cu
         awkward/wait_forms.cu awkward/large_variables.cu awkward/module_state.cu)
set_property(SOURCE awkward/calls.cu APPEND PROPERTY COMPILE_OPTIONS --jump-table-density=50)
ht_gpu_program(rdc SOURCES awkward/relocatable.cu)
set_target_properties(gpu-rdc PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
ht_gpu_program(truth CUBINS truth/truth.cu)
ht_gpu_program(warp-mma SOURCES warp_mma/rates.cu CUBINS warp_mma/warp_mma.cu)
ht_gpu_program(jitter SOURCES jitter/slack.cu)
ht_gpu_program(planted SOURCES planted/host.cu CUBINS planted/pair_styles.cu planted/solo_styles.cu)
ht_gpu_program(ladder SOURCES libraries/ladder.cu LINK ht_ladder)
ht_gpu_program(faults SOURCES faults/host.cu faults/copy.cu faults/gemm.cu faults/races.cu)
ht_gpu_program(patterns SOURCES patterns/attention.cu patterns/self_loading.cu patterns/specialized.cu)
set_property(SOURCE patterns/specialized.cu APPEND PROPERTY COMPILE_OPTIONS -UNDEBUG)
ht_gpu_program(lines SOURCES lines/planted_lines.cu)
set_target_properties(gpu-patterns gpu-lines PROPERTIES EXCLUDE_FROM_ALL ON)

ht_test_program(gpu-generated SOURCES generated/runner.c LINK ht_base CUDA::cuda_driver)
target_include_directories(gpu-generated PRIVATE .)

if(HT_CUTLASS_INCLUDE)
  ht_gpu_program(cutlass CUBINS libraries/cutlass.cu)
  # Only the benchmark of pairs builds these.
  ht_gpu_program(cutlass-variants SOURCES libraries/cutlass_variants.cu)
  ht_gpu_program(cutlass-asserting SOURCES libraries/cutlass_asserting.cu)
  set_target_properties(gpu-cutlass-variants gpu-cutlass-asserting PROPERTIES EXCLUDE_FROM_ALL ON)
  foreach(program gpu-cutlass gpu-cutlass-variants gpu-cutlass-asserting)
    target_link_libraries(${program} PRIVATE CUDA::cuda_driver)
    target_include_directories(${program} SYSTEM PRIVATE ${HT_CUTLASS_INCLUDE})
    # With its assertions in, the compiler serializes CUTLASS's WGMMAs.
    target_compile_definitions(${program} PRIVATE NDEBUG)
    target_compile_options(${program} PRIVATE --expt-relaxed-constexpr)
  endforeach()
endif()

find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  foreach(suite workload awkward generated truth lines bad fault program framework scale)
    add_test(NAME gpu_${suite} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py
                                       --build ${PROJECT_BINARY_DIR} ^${suite}_)
    set_tests_properties(gpu_${suite} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
  endforeach()
endif()

add_subdirectory(programs)
