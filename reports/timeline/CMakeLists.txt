ht_library(ht_timeline
  SOURCES bars.c builder.c instance.c map.c names.c palette.c program.c sm.c step.c timeline.c units.c
  LINK ht_analysis m)
ht_library(ht_draw
  SOURCES draw/canvas.c draw/chart.c draw/fault.c draw/geometry.c draw/row.c draw/summary.c
          draw/text.c
  LINK ht_faults ht_timeline)
