// Where the sizes and addresses of a kernel's copies come from: constants and parameters. It is a
// best guess that only describes the kernel, and no probe relies on it.
#ifndef HT_PATCH_FLOW_ORIGINS_H
#define HT_PATCH_FLOW_ORIGINS_H

#include "patch/sass/program.h"

typedef enum ht_origin_kind {
    HT_ORIGIN_UNSET,
    HT_ORIGIN_CONSTANT,
    HT_ORIGIN_ADDRESS,   // that of the parameters' byte `number`
    HT_ORIGIN_PARAMETER, // the parameters' word at offset `number`
    HT_ORIGIN_POINTER,   // the same, plus anything
    HT_ORIGIN_UNKNOWN,
} ht_origin_kind;

// Of a register; of an address, the low half.
typedef struct ht_origin {
    uint32_t number;
    uint8_t kind;
    bool guarded; // it holds only where a predicate did
} ht_origin;

typedef struct ht_origins {
    ht_origin global; // an access's global address, or a copy's tensor map
    ht_origin size;   // a bulk copy's or an arrival's
} ht_origins;

// By instruction.
ht_origins *ht_origins_find(const ht_program *program, ht_arena *arena);

#endif
