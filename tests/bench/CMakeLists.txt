find_package(Python3 COMPONENTS Interpreter)
if(HT_HAVE_CUDA AND Python3_FOUND)
  # Not a test: it measures, and wants an idle GPU.
  add_custom_target(bench-overhead USES_TERMINAL
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/overhead.py
            --build ${PROJECT_BINARY_DIR})
endif()
