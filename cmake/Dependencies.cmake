# Finds what the machine has. Only a few small libraries are needed; whatever else is missing leaves
# out a part of the project, which LeftOut.cmake names.

set(HT_DEPS ${PROJECT_SOURCE_DIR}/.deps)
find_package(Threads REQUIRED)

# Where scripts/setup.sh puts what apt could not install.
if(NOT HT_PREFIX)
  set(HT_PREFIX ${HT_DEPS}/env)
endif()
if(EXISTS ${HT_PREFIX}/include)
  list(APPEND CMAKE_PREFIX_PATH ${HT_PREFIX})
  include_directories(SYSTEM ${HT_PREFIX}/include)
endif()
file(GLOB gcc_libraries ${HT_PREFIX}/lib/gcc/*/*)

# Archives come first, so that the programs run on a GPU server that has none of these.
find_library(HT_ZSTD NAMES libzstd.a zstd)
find_library(HT_LZ4 NAMES liblz4.a lz4)
find_library(HT_IBERTY NAMES libiberty.a iberty HINTS ${gcc_libraries})
find_library(ZLIB_LIBRARY NAMES libz.a z)
find_path(HT_XXHASH xxhash.h)
foreach(library ZSTD LZ4 IBERTY XXHASH)
  if(NOT HT_${library})
    string(TOLOWER ${library} name)
    message(FATAL_ERROR "lib${name} was not found. Run `make setup`, or install lib${name}-dev.")
  endif()
endforeach()

find_library(HT_CMOCKA cmocka)
find_package(Python3 COMPONENTS Interpreter)

if(HT_CUDA AND NOT CMAKE_CUDA_COMPILER)
  # scripts/setup.sh fetches a toolkit only if the machine's own will not do, so that one is first.
  find_program(HT_NVCC NAMES $ENV{CUDACXX} nvcc PATH_SUFFIXES bin
               HINTS ${HT_DEPS}/cuda ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda)
  if(HT_NVCC)
    execute_process(COMMAND ${HT_NVCC} --version OUTPUT_VARIABLE nvcc_banner)
    string(REGEX MATCH "release ([0-9.]+)" nvcc_release "${nvcc_banner}")
  endif()
  if(nvcc_release AND CMAKE_MATCH_1 VERSION_GREATER_EQUAL 12.6)
    set(CMAKE_CUDA_COMPILER ${HT_NVCC} CACHE FILEPATH "CUDA compiler" FORCE)
  else()
    unset(HT_NVCC CACHE)
  endif()
endif()

if(HT_CUDA AND CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 90a-real)
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(HT_HAVE_CUDA ON)
  cmake_path(IS_PREFIX HT_DEPS ${CMAKE_CUDA_COMPILER} toolkit_is_fetched)
  if(toolkit_is_fetched) # and so unknown to the dynamic loader
    set(CMAKE_BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
  endif()
  find_path(HT_CUPTI_INCLUDE cupti_range_profiler.h
            HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
endif()

# The tracer needs only headers: it loads the driver and CUPTI at run time.
if(HT_CUDA_HEADERS)
  file(GLOB HT_TRACER_INCLUDES ${HT_CUDA_HEADERS}/targets/*/include
                               ${HT_CUDA_HEADERS}/nvtx/targets/*/include)
elseif(HT_HAVE_CUDA AND HT_CUPTI_INCLUDE)
  set(HT_TRACER_INCLUDES ${CUDAToolkit_INCLUDE_DIRS} ${HT_CUPTI_INCLUDE})
endif()

# For the tests. Only the compiler's own version can list its registers' lifetimes.
get_filename_component(compiler_directory "${CMAKE_CUDA_COMPILER}" DIRECTORY)
find_program(HT_NVDISASM nvdisasm HINTS ${compiler_directory} ${HT_DEPS}/bin NO_CACHE)
find_path(HT_CUTLASS_INCLUDE cutlass/cutlass.h HINTS ${HT_DEPS}/include)
