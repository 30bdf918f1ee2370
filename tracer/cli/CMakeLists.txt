ht_library(ht_fatbin SOURCES ../patch/fatbin.c LINK ht_base ${HT_LZ4} ${HT_ZSTD})

ht_program(hopper-trace
  SOURCES cache.c doctor.c explain.c locate.c machine.c main.c output.c parts.c process.c record.c
          record_options.c usage.c
  LINK ht_format ${CMAKE_DL_LIBS})
if(TARGET ht_patch)
  target_sources(hopper-trace PRIVATE catalogue.c inspect.c progress.c site_list.c)
  target_link_libraries(hopper-trace PRIVATE ht_fatbin ht_patch)
else()
  target_link_options(hopper-trace PRIVATE -Wl,--defsym,ht_command_inspect=ht_command_doctor)
endif()
