# The installed tree, and packages of it. The programs find each other by relative paths, so the
# tree can be moved, and its library directory is always lib.

include(CMakePackageConfigHelpers)

# The target `programs` builds what is installed, and no test or bundled kernel.
add_custom_target(programs)
foreach(target hopper-trace hopper-trace-patch hopper-trace-inject hopper-trace-report
               hopper-trace-view)
  if(TARGET ${target})
    add_dependencies(programs ${target})
    install(TARGETS ${target} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
  endif()
endforeach()

if(TARGET hopper-trace-view AND EXISTS ${HT_PREFIX}/include/SDL2) # and so unknown to the loader
  set_target_properties(hopper-trace-view PROPERTIES INSTALL_RPATH ${HT_PREFIX}/lib)
endif()

add_custom_target(manual ALL VERBATIM BYPRODUCTS hopper-trace.1
  COMMAND sh ${PROJECT_SOURCE_DIR}/packaging/manual.sh $<TARGET_FILE:hopper-trace> hopper-trace.1)
foreach(target hopper-trace-report hopper-trace-view)
  if(TARGET ${target})
    add_dependencies(manual ${target})
  endif()
endforeach()
add_dependencies(programs manual)
install(FILES ${PROJECT_BINARY_DIR}/hopper-trace.1 DESTINATION share/man/man1)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions
        RENAME hopper-trace)
install(FILES LICENSE README.md DESTINATION share/doc/hopper-trace OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/hopper-trace)

# The Python package finds the programs in a directory above it, in the build as in an installation.
install(DIRECTORY packaging/python/hopper_trace DESTINATION lib/python3/dist-packages
        PATTERN __pycache__ EXCLUDE)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/packaging/python/hopper_trace
     ${PROJECT_BINARY_DIR}/python/hopper_trace SYMBOLIC)

add_library(hopper_trace INTERFACE)
target_include_directories(hopper_trace INTERFACE $<INSTALL_INTERFACE:include>)
install(FILES tracer/include/hopper_trace.h DESTINATION include)
install(TARGETS hopper_trace EXPORT HopperTrace)
install(EXPORT HopperTrace NAMESPACE HopperTrace:: FILE HopperTraceConfig.cmake
        DESTINATION lib/cmake/HopperTrace)
write_basic_package_version_file(HopperTraceConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/HopperTraceConfigVersion.cmake DESTINATION lib/cmake/HopperTrace)

# NVIDIA's tools that scripts/setup.sh fetched are on no search path, so hopper-trace looks for them
# in lib/hopper-trace. `make install` copies them there; packages leave them out.
function(ht_provide file directory)
  get_filename_component(name ${file} NAME)
  get_filename_component(real ${file} REALPATH)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/hopper-trace/${directory})
  file(CREATE_LINK ${real} ${PROJECT_BINARY_DIR}/lib/hopper-trace/${directory}/${name} SYMBOLIC)
  install(PROGRAMS ${real} DESTINATION lib/hopper-trace/${directory} RENAME ${name}
          COMPONENT fetched EXCLUDE_FROM_ALL)
endfunction()

if(EXISTS ${HT_DEPS}/bin/nvdisasm)
  ht_provide(${HT_DEPS}/bin/nvdisasm bin)
endif()
file(GLOB fetched_cupti ${HT_DEPS}/cuda/targets/*/lib/libcupti.so.??
                        ${HT_DEPS}/cuda/targets/*/lib/libnvperf_*.so)
foreach(library ${fetched_cupti})
  ht_provide(${library} lib)
endforeach()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The hopper-trace project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libsdl2-2.0-0, libcairo2")
include(CPack)
