if(NOT HT_HAVE_CUDA OR NOT HT_CUPTI_INCLUDE)
  return()
endif()

ht_library(ht_inject
  SOURCES activity.c api.c cache.c callbacks.c calls.c context.c counters.c ending.c flight.c
          graph.c graph_spans.c guest.c holdback.c hook.c host.c images.c launch.c map.c muting.c
          nodes.c options.c output.c patcher.c pool.c range_profiler.c readback.c replay.c request.c
          selection.c spawn.c swap.c target.c twins.c watchdog.c worker.c
  LINK ht_twin Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(ht_inject SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${HT_CUPTI_INCLUDE}
                                                   ${CMAKE_CURRENT_SOURCE_DIR}/shim)

add_library(hopper-trace-inject MODULE entry.c nvtx.c)
ht_configure(hopper-trace-inject)
target_link_libraries(hopper-trace-inject PRIVATE ht_inject)
# Its thread and its handlers outlive any dlclose.
target_link_options(hopper-trace-inject PRIVATE LINKER:-z,nodelete LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
