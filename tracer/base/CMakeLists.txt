ht_library(ht_base SOURCES arena.c bytes.c error.c file.c hash.c json.c kept_file.c map.c numbers.c text.c LINK m)
target_include_directories(ht_base PUBLIC ${PROJECT_SOURCE_DIR}/tracer)
ht_library(ht_must SOURCES must.c LINK ht_base)
