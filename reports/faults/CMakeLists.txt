ht_library(ht_faults
  SOURCES chain.c cluster.c debts.c explain.c explain_waits.c faults.c mistakes.c names.c phases.c
          replay.c survey.c
  LINK ht_analysis)
