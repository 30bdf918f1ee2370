ht_library(ht_summary
  SOURCES comparison.c matching.c outliers.c step_change.c
          gpu_use.c median.c notes.c origin.c ranks.c repeats.c row_names.c rows.c steps.c summary.c
          titles.c untraced.c verdicts.c
  LINK ht_analysis m)
