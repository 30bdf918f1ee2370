ht_library(ht_faults
  SOURCES barrier_replay.c barrier_roles.c chain.c cluster.c explain.c explain_waits.c faults.c
          gave_up.c launch_check.c ledger.c mistakes.c names.c phases.c stores.c warned.c
          who_can_signal.c
  LINK ht_analysis)
