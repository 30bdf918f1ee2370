// What each mnemonic is. It is looked up once, when the instruction is parsed, and everything else
// tests the classes that it belongs to. A mnemonic with no row is in none, so passes assume the
// worst of it.
#ifndef HT_PATCH_SASS_OPCODE_TABLE_H
#define HT_PATCH_SASS_OPCODE_TABLE_H

#include "format/kernel.h"
#include "patch/sass/encode.h"

typedef uint64_t ht_classes;
#define HT_CLASS(bit) (UINT64_C(1) << (bit))

// Timing.
#define HT_ARITHMETIC HT_CLASS(0) // of fixed latency: its stall count only waits for results
#define HT_UNIFORM HT_CLASS(1)    // runs once for the warp, on the uniform datapath
#define HT_READS_LATE HT_CLASS(2) // may read its registers some time after it issues
#define HT_MAY_YIELD HT_CLASS(3)  // may block on another warp, or switch to a warp's other half
#define HT_TAKES_LONG HT_CLASS(4) // far longer than its stall count says

// Operands.
#define HT_NO_DESTINATION HT_CLASS(5)
#define HT_PREDICATE_FIRST HT_CLASS(6)  // a predicate destination is followed by a register one
#define HT_VOTES HT_CLASS(7)            // every operand but the last is a destination
#define HT_FILLS_REGISTERS HT_CLASS(8)  // writes all the registers that it names, reading none
#define HT_FILLS_PREDICATES HT_CLASS(9) // likewise
#define HT_FUNNEL_SHIFT HT_CLASS(10)    // a 64-bit type does not widen its operands
#define HT_MATRIX_LOAD HT_CLASS(11)     // a modifier counts its destinations
#define HT_WRITES_SOME HT_CLASS(12)     // of the predicates that it names, by a mask

// What it computes.
#define HT_COPIES HT_CLASS(13) // or may: see ht_is_copy
#define HT_ADDS HT_CLASS(14)
#define HT_BIT_LOGIC HT_CLASS(15)
#define HT_FLOAT_MATH HT_CLASS(16)
#define HT_PASSES_TRUTH HT_CLASS(17) // compilers carry a poll's result to its branch through it

// Control flow.
#define HT_BRANCH HT_CLASS(18)
#define HT_JUMP_TABLE HT_CLASS(19)
#define HT_CALL HT_CLASS(20)
#define HT_CALLS_OUT HT_CLASS(21) // of the kernel's section
#define HT_RETURN HT_CLASS(22)
#define HT_EXIT HT_CLASS(23)
#define HT_JUMPS_ABSOLUTE HT_CLASS(24)
#define HT_TAKES_ADDRESS HT_CLASS(25)  // of code
#define HT_REJOINS HT_CLASS(26)        // an earlier instruction names the place after it
#define HT_GATHERS_LANES HT_CLASS(27)  // so they may have parted
#define HT_LOOPS_ON_LANES HT_CLASS(28) // once for each distinct operand in the warp
#define HT_BEGINS_COLLECTIVE HT_CLASS(29)
#define HT_ENDS_COLLECTIVE HT_CLASS(30)

// Memory.
#define HT_GLOBAL_LOAD HT_CLASS(31) // or a generic one
#define HT_GLOBAL_ATOMIC HT_CLASS(32)
#define HT_TEXTURE_LOAD HT_CLASS(33)
#define HT_LOCAL_ACCESS HT_CLASS(34)
#define HT_STORE HT_CLASS(35)          // to global or shared memory, of a thread's own registers
#define HT_GENERIC_ACCESS HT_CLASS(52) // a load or store that may be to any memory

// The pipeline.
#define HT_IS_SITE HT_CLASS(36) // of the kind in its row
#define HT_WGMMA HT_CLASS(37)
#define HT_WGMMA_WAIT HT_CLASS(38)
#define HT_TMA_LOAD HT_CLASS(39)
#define HT_USES_TENSOR_MAP HT_CLASS(40)
#define HT_MBARRIER_ARRIVE HT_CLASS(41) // at once, and not when some copies have landed
#define HT_MBARRIER_POLL HT_CLASS(42)
#define HT_COMMITS_LOADS HT_CLASS(43)  // of cp.async
#define HT_COMMITS_STORES HT_CLASS(44) // of TMA
#define HT_AWAITS_COUNT HT_CLASS(45)   // of a scoreboard
#define HT_SETS_REGISTERS HT_CLASS(46)
#define HT_REQUESTS_REGISTERS HT_CLASS(47)
#define HT_BARRIER HT_CLASS(48)
#define HT_STOPS_AT_BARRIER HT_CLASS(49)
#define HT_IN_PROBES HT_CLASS(50) // probes may be made of it
#define HT_PROXY_FENCE HT_CLASS(51)
#define HT_ELECTS HT_CLASS(57)
#define HT_WARP_MMA HT_CLASS(58) // mma.sync, but for double precision

// For describing a kernel.
#define HT_READS_CONSTANT HT_CLASS(59)
#define HT_MULTIPLIES_AND_ADDS HT_CLASS(60)
#define HT_SHIFTS_AND_ADDS HT_CLASS(61)
#define HT_SELECTS HT_CLASS(62)
#define HT_KEEPS_SUMS HT_CLASS(63) // its result is still an accumulator, if a source was

#define HT_MAY_JUMP_INDIRECTLY (HT_JUMP_TABLE | HT_CALL | HT_RETURN)
#define HT_ENDS_BLOCK (HT_BRANCH | HT_MAY_JUMP_INDIRECTLY | HT_EXIT)
#define HT_MULTIPLIES (HT_WGMMA | HT_WARP_MMA)
#define HT_COMMITS_COPIES (HT_COMMITS_LOADS | HT_COMMITS_STORES)
// Hands work to the tensor cores or the copy engine, or a stage to another warp.
#define HT_FEEDS_PIPELINE (HT_WGMMA | HT_TMA_LOAD | HT_MBARRIER_ARRIVE)

// What produces a result of fixed latency, as far as that latency differs.
typedef enum ht_unit {
    HT_UNIT_OTHER,
    HT_UNIT_INTEGER,
    HT_UNIT_COUNTER,
    HT_UNIT_UNIFORM,
    HT_UNIT_VOTE,
    HT_UNIT_COMPARE,
} ht_unit;

// How an integer result follows from the sources, for the few that addresses are made with.
typedef enum ht_formula {
    HT_FORMULA_NONE,
    HT_FORMULA_COPY,
    HT_FORMULA_SUM,
    HT_FORMULA_PRODUCT_SUM,
    HT_FORMULA_SHIFTED_SUM,
    HT_FORMULA_SHIFT,
    HT_FORMULA_LOGIC,
    HT_FORMULA_PERMUTE,
    HT_FORMULA_SELECT,
    HT_FORMULA_FROM_LANE,
    HT_FORMULA_COMPARE,
    HT_FORMULA_PREDICATE_LOGIC,
    HT_FORMULA_COUNT,
} ht_formula;

typedef struct ht_opcode {
    ht_classes classes;
    ht_unit unit;
    ht_target_form target;
    ht_site_kind site;
    ht_work_kind work;         // arithmetic that names none is on integers
    uint8_t destination_width; // in registers; 0 if the modifiers say
    uint8_t widest_operand;    // likewise; 0 if it is not known
    ht_formula formula;
    ht_executor executor;
} ht_opcode;

ht_opcode ht_opcode_of(const char *mnemonic);

#endif
