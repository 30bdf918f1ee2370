ht_library(ht_twin SOURCES decode.c record_ring.c refusal.c twin.c unwrap.c values.c
           LINK ht_format_common)
