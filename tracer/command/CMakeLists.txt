ht_library(ht_command SOURCES destination.c endings.c own_files.c values.c LINK ht_must)
