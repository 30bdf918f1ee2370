ht_library(ht_format SOURCES kernel.c names.c schema.c
           LINK ht_base ${HT_ZSTD} ${HT_IBERTY} Threads::Threads)
