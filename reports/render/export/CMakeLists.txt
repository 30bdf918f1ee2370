ht_library(ht_export
  SOURCES chrome.c csv.c export.c perfetto.c protobuf.c rows.c sink.c
  LINK ht_command ht_timeline)
