// Words for the summary's sentences. They last as long as the arena.
#ifndef HT_SUMMARY_SAY_H
#define HT_SUMMARY_SAY_H

#include "base/arena.h"

#define HT_SAY(arena, ...) ((const char *)ht_must(ht_arena_printf(arena, __VA_ARGS__)))

#endif
