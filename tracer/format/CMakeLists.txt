ht_library(ht_format
  SOURCES events.c kernel.c names.c schema.c schemas.c site_sass.c table.c user_line.c
          read/read_activities.c read/read_events.c read/read_part.c read/read_warps.c read/reader.c
          read/source.c
          write/join.c write/sink.c write/writer.c
  LINK ht_base ${HT_ZSTD} ${HT_IBERTY} Threads::Threads)
# A shared library must not export zstd, and Debian's archive of it links only when it does not.
set(is_shared $<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>)
target_link_options(ht_format INTERFACE $<${is_shared}:LINKER:--exclude-libs=ALL>)
