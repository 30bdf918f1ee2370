ht_library(ht_panels
  SOURCES annotation.c changes.c launch.c program.c roofline.c statistics.c voice.c
  LINK ht_timeline)
