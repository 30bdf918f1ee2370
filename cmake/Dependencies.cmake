# Finds what the machine has. Only zstd, xxHash and libiberty are needed; whatever else is missing
# leaves out a part of the project, which ht_leave_out names.

set(HT_DEPS ${PROJECT_SOURCE_DIR}/.deps CACHE PATH "Where scripts/setup.sh puts conda packages")
find_package(Threads REQUIRED)

# Archives come first, so that the programs run on a GPU server that has neither library.
find_library(HT_ZSTD NAMES libzstd.a zstd)
find_library(HT_IBERTY NAMES libiberty.a iberty)
find_library(HT_LZ4 NAMES liblz4.a lz4)
find_path(HT_XXHASH_INCLUDE xxhash.h)
foreach(needed HT_ZSTD HT_IBERTY HT_XXHASH_INCLUDE)
  if(NOT ${needed})
    message(FATAL_ERROR "hopper-trace needs zstd, xxHash and libiberty (${needed} was not found). "
                        "Run `make setup`, or install libzstd-dev libxxhash-dev libiberty-dev.")
  endif()
endforeach()

find_library(HT_CMOCKA cmocka)
find_program(HT_NVDISASM nvdisasm HINTS ${HT_DEPS}/bin)
find_path(HT_CUTLASS_INCLUDE cutlass/cutlass.h HINTS ${HT_DEPS}/include)
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 90a-real)
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(HT_HAVE_CUDA ON)
endif()
