ht_library(ht_twin SOURCES decode.c marks.c record_ring.c refusal.c stretch_times.c twin.c unwrap.c values.c
           LINK ht_format_common)
