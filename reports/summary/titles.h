// What a kernel is called among a program's others.
#ifndef HT_SUMMARY_TITLES_H
#define HT_SUMMARY_TITLES_H

#include "base/arena.h"

#define HT_TITLE_JOINT " in "

// As ht_names_short, but a long template that is given its work as a functor or a lambda leads with
// that: "MulFunctor in elementwise_kernel [float]". A name is never cut in the middle of a word.
void ht_titles_of(const char *const *symbols, size_t count, ht_arena *arena, const char **titles);

#endif
