// Why a kernel gets no twin, and so runs unpatched.
#ifndef HT_TWIN_REFUSAL_H
#define HT_TWIN_REFUSAL_H

#include "base/arena.h"

typedef enum ht_refusal_kind {
    HT_NOT_REFUSED,
    HT_REFUSED_ARCHITECTURE,
    HT_REFUSED_UNLINKED,
    HT_REFUSED_OVERLAPPING_SECTIONS,
    HT_REFUSED_ABSOLUTE_JUMP,
    HT_REFUSED_BRANCH_OUTSIDE,
    HT_REFUSED_JUMP_TABLE,
    HT_REFUSED_DRIVER_CALL,
    HT_REFUSED_SEPARATE_PIPELINE,
    HT_REFUSED_UNKNOWN_PARAMETERS,
    HT_REFUSED_FULL_PARAMETERS,
    HT_REFUSED_TOO_MANY_SITES,
    HT_REFUSED_EXIT_FORM,
    HT_REFUSED_UNIFORM_REGISTERS,
    HT_REFUSED_SCOREBOARDS,
    HT_REFUSED_STACK_VARIES,
    HT_REFUSED_VARIABLE_NAME,
    HT_REFUSED_RELOCATION,
    HT_REFUSED_FUNCTION_ADDRESS,
    HT_REFUSED_TEXTURE_REFERENCE,
    HT_REFUSED_CONSTANT_ADDRESS,
    HT_REFUSED_MODULE_ADDRESS,
    HT_REFUSED_HAZARD,
    HT_REFUSAL_KIND_COUNT,
} ht_refusal_kind;

typedef struct ht_refusal {
    ht_refusal_kind kind;
    const char *subject; // for the kinds whose message names one
} ht_refusal;

#define HT_ACCEPTED ((ht_refusal){HT_NOT_REFUSED, NULL})
#define HT_REFUSE(why) ((ht_refusal){why, NULL})

// A clause about the kernel, such as "it jumps to an absolute address". NULL without memory.
char *ht_refusal_message(ht_refusal refusal, ht_arena *arena);

#endif
