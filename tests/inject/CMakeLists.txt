# The injected library, tested with no GPU on a mock of the driver and of CUPTI.
if(NOT TARGET hopper-trace-inject OR NOT HT_HAVE_CUDA)
  return()
endif()
set(here ${CMAKE_CURRENT_BINARY_DIR})

# It has the driver's name, so that the library finds it loaded already.
add_library(mock-driver SHARED mock/absent.c mock/counters.c mock/cupti.c mock/device.c mock/gpu.c
                               mock/graphs.c mock/modules.c)
ht_configure(mock-driver)
set_target_properties(mock-driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                             LIBRARY_OUTPUT_DIRECTORY ${here})
target_include_directories(mock-driver PUBLIC ${PROJECT_SOURCE_DIR}/tracer)
target_include_directories(mock-driver SYSTEM PUBLIC
                           $<TARGET_PROPERTY:ht_inject,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
target_link_libraries(mock-driver PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(mock-driver PRIVATE LINKER:-Bsymbolic)

ht_program(mock-patcher SOURCES mock/patcher.c LINK ht_inject ht_must)
set_target_properties(mock-patcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${here})

foreach(variant 1 2)
  add_custom_command(OUTPUT ${variant}.cubin DEPENDS mock/kernels.cu
    COMMAND ${CMAKE_CUDA_COMPILER} -cubin -arch=sm_90a -DVARIANT=${variant} -o ${variant}.cubin
            ${CMAKE_CURRENT_SOURCE_DIR}/mock/kernels.cu)
endforeach()
add_custom_target(mock-cubins DEPENDS 1.cubin 2.cubin)

ht_library(inject-scenario SOURCES scenario.c LINK mock-driver ht_format)
target_compile_definitions(inject-scenario PRIVATE MOCK_DIRECTORY="${here}"
  MOCK_DRIVER="$<TARGET_FILE:mock-driver>" MOCK_PATCHER="$<TARGET_FILE:mock-patcher>"
  INJECTED_LIBRARY="$<TARGET_FILE:hopper-trace-inject>")
add_dependencies(inject-scenario hopper-trace-inject mock-patcher mock-cubins)

foreach(topic counters endings graphs harmless launches marks memory patience process shapes tools windows)
  ht_unit_test(inject-mock-${topic} SOURCES test_${topic}.c LINK inject-scenario)
endforeach()
ht_unit_test(inject-parts SOURCES test_parts.c LINK inject-scenario ht_inject)
ht_unit_test(inject-arguments SOURCES test_arguments.c LINK inject-scenario ht_inject)
ht_unit_test(inject-problems SOURCES test_problems.c LINK inject-scenario ht_inject)
