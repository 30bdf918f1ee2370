add_custom_target(injected) # the library, if it can be built
if(NOT HT_TRACER_INCLUDES)
  return()
endif()

ht_library(ht_inject
  SOURCES host/cuda_api.c host/hook.c host/host.c host/open_ranges.c host/options.c host/output.c
          host/python.c host/python_layout.c host/signals.c host/spare_stack.c host/spawn.c
          host/stalls.c
          device/arguments.c device/buffer_pool.c device/context.c device/request.c
          shapes/budget.c shapes/family.c shapes/gate.c shapes/origin.c shapes/problem.c shapes/schedule.c
          shapes/shape.c shapes/shape_set.c
          kernels/attributes.c kernels/cache.c kernels/images.c kernels/module_state.c
          kernels/marked_twin.c kernels/patcher.c kernels/target.c kernels/twin_loading.c
          collect/activity.c collect/blocked_launch.c collect/counting.c collect/cupti_sharing.c
          collect/cupti_v2.c collect/fingerprint.c collect/flight.c collect/graph_spans.c
          collect/heartbeat.c collect/lessons.c collect/muting.c collect/range_profiler.c
          collect/readback.c collect/snapshot.c collect/thinning.c collect/watchdog.c
          collect/windows.c collect/worker.c
          launch/blocking_calls.c launch/counters.c launch/launch.c launch/out_of_memory.c
          launch/swap.c launch/timed_events.c
          graph/graph.c graph/graph_counters.c graph/graph_launch.c graph/node_ids.c graph/nodes.c
          graph/pieces.c graph/topology.c
          callbacks.c calls.c ending.c
  LINK ht_cubin ht_format_writer ht_twin Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(ht_inject SYSTEM PUBLIC ${HT_TRACER_INCLUDES}
                                                   ${CMAKE_CURRENT_SOURCE_DIR}/shim)

add_library(hopper-trace-inject MODULE blocks.c entry.c nvtx.c nvtx_extension.c)
ht_configure(hopper-trace-inject)
add_dependencies(injected hopper-trace-inject)
target_link_libraries(hopper-trace-inject PRIVATE ht_inject)
# Its thread and its handlers outlive any dlclose.
target_link_options(hopper-trace-inject PRIVATE LINKER:-z,nodelete LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# `make lint` reads from the map what the library is linked from.
target_link_options(hopper-trace-inject PRIVATE LINKER:-Map=${PROJECT_BINARY_DIR}/inject.map)
