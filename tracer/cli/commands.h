// The subcommands. Each takes its own name as argv[0] and returns the exit status.
#ifndef HT_CLI_COMMANDS_H
#define HT_CLI_COMMANDS_H

int ht_command_record(int argc, char **argv);
int ht_command_inspect(int argc, char **argv);
int ht_command_doctor(int argc, char **argv);

#endif
