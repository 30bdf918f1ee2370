ht_program(hopper-trace
  SOURCES cache.c catalogue.c doctor.c explain.c hangs.c inspect.c kernel_file.c locate.c
          machine.c main.c nvdisasm.c output.c parts.c process.c progress.c record.c record_options.c
          site_list.c usage.c
  LINK ht_command ht_fatbin ht_patch ht_format ${CMAKE_DL_LIBS})
