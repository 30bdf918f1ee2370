// What a kernel's flow graph says about its loops. A kernel with no blocks says nothing.
#ifndef HT_FORMAT_CODE_H
#define HT_FORMAT_CODE_H

#include "format/kernel.h"

enum {
    HT_CODE_INSTRUCTION_BYTES = 16
};

// The site at a block's last instruction, or NULL.
const ht_site *ht_block_site(const ht_kernel *kernel, const ht_block *block);

// Loops are numbered from 1, and 0 is the whole kernel.
bool ht_loop_holds(const ht_kernel *kernel, uint32_t outer, uint32_t inner);

typedef struct ht_work_total {
    uint32_t count;          // of instructions in the code, whether or not each turn runs them
    const ht_work *heaviest; // for its line; NULL if there are none
} ht_work_total;

// Of a loop and the loops inside it.
ht_work_total ht_loop_work(const ht_kernel *kernel, uint32_t loop, ht_work_kind kind);

typedef enum ht_serializer_kind {
    HT_SERIALIZER_UNKNOWN,
    HT_SERIALIZER_CALL, // such as an assert or a printf
    HT_SERIALIZER_SPILLS,
    HT_SERIALIZER_ACCUMULATOR_USE, // other instructions touch an accumulator between its WGMMAs
} ht_serializer_kind;

typedef struct ht_serializer {
    ht_serializer_kind kind;
    const ht_work *work; // for its line, or NULL
} ht_serializer;

// What most likely made the compiler wait after each WGMMA of a batch that is HT_SITE_SERIALIZED.
ht_serializer ht_serializer_of(const ht_kernel *kernel, const ht_site *batch);

#endif
