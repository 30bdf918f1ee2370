ht_library(ht_format_common
  SOURCES code.c detail.c events.c kernel.c kin.c makers.c names.c schema.c schemas.c site_sass.c table.c tensors.c
          user_line.c warnings.c
  LINK ht_base ${HT_IBERTY} Threads::Threads)
# A shared library must not export zstd, and Debian's archive of it links only when it does not.
set(is_shared $<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>)
target_link_options(ht_format_common INTERFACE $<${is_shared}:LINKER:--exclude-libs=ALL>)

# For the patcher and the reader. It exits without memory.
ht_library(ht_format_sources SOURCES sources.c LINK ht_format_common ht_must)

# The writer runs inside the user's program. The reader exits without memory, and so must not.
ht_library(ht_format_writer SOURCES write/sink.c write/writer.c LINK ht_format_common ${HT_ZSTD})
ht_library(ht_format_reader
  SOURCES read/index_activities.c read/launch_timer.c read/selection.c
          read/read_activities.c read/read_events.c read/read_part.c read/read_shapes.c read/read_warps.c read/reader.c
          read/source.c read/source_dirs.c read/store.c
  LINK ht_format_sources ht_must ${HT_ZSTD})

# Both, and the joining of parts, which needs both.
ht_library(ht_format SOURCES write/join.c LINK ht_format_reader ht_format_writer)
