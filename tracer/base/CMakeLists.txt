ht_library(ht_base SOURCES arena.c bytes.c error.c file.c json.c text.c)
target_include_directories(ht_base PUBLIC ${PROJECT_SOURCE_DIR}/tracer)
