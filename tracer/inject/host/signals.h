// Runs a function of ours before a signal ends the process, unseen by the program.
//
// Our handler stands in for the default action. libc's functions tell the program that it has the
// default, and when it asks for the default, they put our handler back.
#ifndef HT_INJECT_HOST_SIGNALS_H
#define HT_INJECT_HOST_SIGNALS_H

// `last_words` is called from a signal handler. The signal then has its default effect.
void ht_signals_watch(void (*last_words)(void));

#endif
