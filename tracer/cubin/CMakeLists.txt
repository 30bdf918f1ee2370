ht_library(ht_cubin SOURCES cubin.c parameter_reads.c scan.c LINK ht_base)
# Apart, because it exits without memory, which the injected library must never do.
ht_library(ht_fatbin SOURCES fatbin.c LINK ht_must ${HT_LZ4} ${HT_ZSTD})
