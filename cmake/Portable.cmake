# The toolchain of `make package`: conda-forge's GCC and glibc 2.28, which scripts/setup.sh fetches.
# HT_TARGET and HT_PREFIX name another processor and another copy.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES HT_PREFIX HT_TARGET)
if(NOT HT_PREFIX)
  get_filename_component(HT_PREFIX ${CMAKE_CURRENT_LIST_DIR}/../.deps/portable ABSOLUTE)
endif()
if(HT_TARGET)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR ${HT_TARGET})
else()
  set(HT_TARGET ${CMAKE_HOST_SYSTEM_PROCESSOR})
endif()
set(CMAKE_C_COMPILER ${HT_PREFIX}/bin/${HT_TARGET}-conda-linux-gnu-gcc)

# SDL2 and cairo are the machine's own, here and wherever the viewer runs.
set(HT_VIEWER_FLAGS "SHELL:-idirafter /usr/include" "SHELL:-idirafter /usr/include/${HT_TARGET}-linux-gnu")
set(CMAKE_LIBRARY_ARCHITECTURE ${HT_TARGET}-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,--allow-shlib-undefined)

# Nothing may look for libraries in the checkout, as conda-forge's own specs would have it do.
set(CMAKE_SKIP_RPATH ON)
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -specs=builtin.specs")
set(CMAKE_MODULE_LINKER_FLAGS_INIT -specs=builtin.specs)
