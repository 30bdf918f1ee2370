ht_library(ht_format
  SOURCES events.c hash.c join.c kernel.c names.c read_activities.c read_events.c read_part.c
          read_warps.c reader.c schema.c schemas.c sink.c source.c table.c writer.c
  LINK ht_base ${HT_ZSTD} ${HT_IBERTY} Threads::Threads)
# A shared library must not export zstd, and Debian's archive of it links only when it does not.
set(is_shared $<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>)
target_link_options(ht_format INTERFACE $<${is_shared}:LINKER:--exclude-libs=ALL>)
