ht_gpu_program(programs SOURCES endings.cu graphs.cu launches.cu memory.cu unnoticed.cu
               LINK ${CMAKE_DL_LIBS})
if(HT_CUPTI_INCLUDE)
  target_sources(gpu-programs PRIVATE own_cupti.cu)
  target_include_directories(gpu-programs SYSTEM PRIVATE ${HT_CUPTI_INCLUDE})
endif()
