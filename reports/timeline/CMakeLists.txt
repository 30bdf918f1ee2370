ht_library(ht_timeline
  SOURCES bars.c briefs.c builder.c instance.c levels.c map.c names.c palette.c program.c
          program_excerpt.c program_opening.c sm.c step.c timeline.c units.c
  LINK ht_summary m)
ht_library(ht_draw
  SOURCES draw/canvas.c draw/chart.c draw/fault.c draw/geometry.c draw/roofline.c draw/row.c
          draw/summary.c draw/text.c
  LINK ht_faults ht_panels)
