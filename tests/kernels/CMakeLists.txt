find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(ht_kernels_script name)
  add_test(NAME kernels_${name}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py ${ARGN})
endfunction()

if(NOT HT_HAVE_CUDA)
  return()
endif()

ht_unit_test(kernels_schedule SOURCES test_schedule.cu)
target_include_directories(kernels_schedule PRIVATE ${PROJECT_SOURCE_DIR}/kernels)

ht_kernels_script(usage $<TARGET_FILE:gemm-ladder>)
ht_kernels_script(regions ${CMAKE_CUDA_COMPILER} ${HT_NVDISASM} $<TARGET_FILE:CUDA::nvrtc>)
