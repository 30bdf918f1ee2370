ht_library(ht_timeline SOURCES bars.c palette.c timeline.c LINK ht_analysis m)
