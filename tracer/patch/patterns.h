// The second check of a patch, which shares neither the patcher's latencies nor its liveness: the
// code may hold no pattern of stalls and scoreboards that the compiler was never seen to emit.
//
// A pattern is two instructions that depend on each other with nothing but stall counts between
// them. patterns_seen.c has the least distance of each in a large body of compiled code.
#ifndef HT_PATCH_PATTERNS_H
#define HT_PATCH_PATTERNS_H

#include "patch/sass/program.h"

typedef enum ht_relation {
    HT_THEN_READS,      // what the first wrote
    HT_THEN_IS_GUARDED, // by what the first wrote
    HT_THEN_REWRITES,   // what the first wrote
    HT_THEN_OVERWRITES, // what the first read
    HT_THEN_AWAITS,     // a scoreboard that the first set
    HT_RELATION_COUNT,
} ht_relation;

typedef enum ht_register_file {
    HT_FILE_NONE,
    HT_FILE_R,
    HT_FILE_UR,
    HT_FILE_P,
    HT_FILE_UP,
    HT_FILE_COUNT,
} ht_register_file;

typedef enum ht_pipe {
    HT_PIPE_ANY, // of a second instruction, where it makes no difference
    HT_PIPE_INTEGER,
    HT_PIPE_COMPARE,
    HT_PIPE_COUNTER,
    HT_PIPE_VOTE,
    HT_PIPE_MATH,
    HT_PIPE_UNIFORM,
    HT_PIPE_UNIFORM_COPY,
    HT_PIPE_MEMORY,
    HT_PIPE_CONTROL,
    HT_PIPE_OTHER,
    HT_PIPE_COUNT,
} ht_pipe;

typedef struct ht_patterns {
    // In cycles; 0 for a pair that was never seen closer than the longest stall.
    uint8_t least[HT_RELATION_COUNT][HT_FILE_COUNT][HT_PIPE_COUNT][HT_PIPE_COUNT];
} ht_patterns;

extern const ht_patterns ht_patterns_seen;

// Adds what the compiler's code shows. It needs no nodes.
void ht_patterns_learn(ht_patterns *patterns, const ht_program *compiled);

// Lengthens the stalls of patched code until it holds no pair that the compiler does not emit. A
// pair that it never emits at all is given the longest stall. `origins` has HT_NOWHERE for each
// instruction that was inserted.
void ht_patterns_enforce(ht_program *patched, const uint32_t *origins);

#endif
