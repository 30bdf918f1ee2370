find_package(Python3 COMPONENTS Interpreter)
if(HT_HAVE_CUDA AND Python3_FOUND)
  # Not a test: it measures, and wants an idle GPU.
  add_custom_target(bench-overhead USES_TERMINAL
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/overhead.py
            --build ${PROJECT_BINARY_DIR})
  add_dependencies(bench-overhead gpu-patterns)
  ht_gpu_program(launch-cost SOURCES launch_cost.cu)
  set_target_properties(gpu-launch-cost PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(HT_TRACER_INCLUDES)
  add_library(bare-cupti MODULE bare_cupti.c)
  ht_configure(bare-cupti)
  target_include_directories(bare-cupti SYSTEM PRIVATE ${HT_TRACER_INCLUDES})
  target_link_libraries(bare-cupti PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(bare-cupti PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()

if(TARGET gpu-cutlass)
  add_custom_target(pairs-programs)
  add_dependencies(pairs-programs programs trace-facts gpu-ladder gpu-patterns gpu-cutlass
                   gpu-cutlass-variants gpu-cutlass-asserting)
endif()
