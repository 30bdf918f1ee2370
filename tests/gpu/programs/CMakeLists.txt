ht_program(program-facts SOURCES program_facts.c LINK ht_format)
set_target_properties(program-facts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
ht_gpu_program(programs SOURCES endings.cu graphs.cu launches.cu memory.cu unnoticed.cu
               LINK ${CMAKE_DL_LIBS})
if(HT_CUPTI_INCLUDE)
  target_sources(gpu-programs PRIVATE own_cupti.cu)
  target_include_directories(gpu-programs SYSTEM PRIVATE ${HT_CUPTI_INCLUDE})
endif()
