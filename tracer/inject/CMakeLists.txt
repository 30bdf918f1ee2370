if(HT_HAVE_CUDA)
  find_path(HT_CUPTI_INCLUDE cupti_range_profiler.h HINTS ${CUDAToolkit_INCLUDE_DIRS}
            ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include ${HT_DEPS}/targets/x86_64-linux/include)
endif()
if(NOT HT_HAVE_CUDA OR NOT HT_CUPTI_INCLUDE)
  message(STATUS "Leaving out the tracer: it needs the headers of CUDA and CUPTI 12.6 or later")
  return()
endif()

ht_library(ht_inject
  SOURCES activity.c api.c cache.c callbacks.c context.c ending.c flight.c host.c images.c launch.c
          map.c options.c output.c patcher.c pool.c readback.c request.c selection.c spawn.c swap.c
          target.c twins.c worker.c
  LINK ht_twin ht_format Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(ht_inject SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${HT_CUPTI_INCLUDE}
                                                   ${CMAKE_CURRENT_SOURCE_DIR}/shim)

add_library(hopper-trace-inject MODULE entry.c)
ht_configure(hopper-trace-inject)
target_link_libraries(hopper-trace-inject PRIVATE ht_inject)
# Its thread and its handlers outlive any dlclose.
target_link_options(hopper-trace-inject PRIVATE LINKER:-z,nodelete LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
