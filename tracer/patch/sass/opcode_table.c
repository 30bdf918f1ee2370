#include "patch/sass/opcode_table.h"

#include <string.h>

// Arithmetic whose operands are one register each, unless a modifier says 64.
#define ALU(more) HT_ARITHMETIC | HT_FILLS_REGISTERS | (more), .widest_operand = 1
#define LOAD (HT_READS_LATE | HT_FILLS_REGISTERS)
#define SITE(kind, more) HT_IS_SITE | (more), .site = (kind)
#define TESTS (HT_PASSES_TRUTH | HT_FILLS_PREDICATES)

// A name stands in one row. A name with modifiers comes after its stem: it adds its classes to the
// stem's, and replaces the columns that it fills in.
static const struct row {
    const char *names;
    ht_opcode is;
} ROWS[] = {
    {"NOP", {ALU(HT_IN_PROBES)}},
    {"MOV UMOV", {ALU(HT_COPIES | HT_PASSES_TRUTH)}},
    {"R2UR", {ALU(HT_COPIES | HT_PASSES_TRUTH | HT_PREDICATE_FIRST | HT_IN_PROBES)}},
    {"IADD3", {ALU(HT_ADDS | HT_KEEPS_SUMS | TESTS | HT_IN_PROBES), .unit = HT_UNIT_INTEGER}},
    {"UIADD3", {ALU(HT_ADDS | HT_FILLS_PREDICATES | HT_IN_PROBES)}},
    {"VIADD", {ALU(HT_ADDS | HT_PASSES_TRUTH)}},
    {"IMAD", {ALU(HT_MULTIPLIES_AND_ADDS | HT_KEEPS_SUMS | HT_FILLS_PREDICATES | HT_IN_PROBES)}},
    {"IMAD.MOV IMAD.U32", {.classes = HT_COPIES | HT_PASSES_TRUTH}},
    {"IMAD.IADD", {.classes = HT_PASSES_TRUTH}},
    {"IMAD.HI IMAD.WIDE", {.widest_operand = 2}},
    {"LEA",
     {ALU(HT_SHIFTS_AND_ADDS | HT_FILLS_PREDICATES | HT_IN_PROBES), .unit = HT_UNIT_INTEGER}},
    {"ULEA", {ALU(HT_SHIFTS_AND_ADDS | HT_FILLS_PREDICATES)}},
    {"UIMAD", {ALU(HT_MULTIPLIES_AND_ADDS | HT_FILLS_PREDICATES)}},
    {"LOP3",
     {ALU(HT_BIT_LOGIC | TESTS | HT_PREDICATE_FIRST | HT_IN_PROBES), .unit = HT_UNIT_INTEGER}},
    {"ULOP3", {ALU(HT_BIT_LOGIC | TESTS | HT_PREDICATE_FIRST | HT_IN_PROBES)}},
    {"SHF", {ALU(HT_FUNNEL_SHIFT | HT_IN_PROBES), .unit = HT_UNIT_INTEGER}},
    {"SEL",
     {ALU(HT_SELECTS | HT_KEEPS_SUMS | HT_PASSES_TRUTH | HT_IN_PROBES), .unit = HT_UNIT_INTEGER}},
    {"USEL", {ALU(HT_SELECTS | HT_PASSES_TRUTH)}},
    {"PRMT P2R", {ALU(HT_PASSES_TRUTH)}},
    {"R2P", {ALU(HT_PASSES_TRUTH | HT_WRITES_SOME)}},
    {"ISETP PLOP3", {ALU(TESTS | HT_IN_PROBES), .unit = HT_UNIT_COMPARE}},
    {"UISETP UPLOP3", {ALU(TESTS)}},
    {"VIMNMX IABS USHF UPRMT", {ALU(0)}},
    {"ULDC", {ALU(HT_COPIES | HT_READS_CONSTANT)}},
    {"FSEL", {ALU(HT_KEEPS_SUMS), .work = HT_WORK_FP32}},
    {"F2FP", {ALU(0), .work = HT_WORK_CONVERSION}},
    {"FADD FMUL FFMA HADD2 HMUL2 HFMA2",
     {ALU(HT_FLOAT_MATH | HT_KEEPS_SUMS), .work = HT_WORK_FP32}},
    {"FMNMX", {ALU(HT_FLOAT_MATH), .work = HT_WORK_FP32}},
    {"FSETP", {ALU(HT_FILLS_PREDICATES), .work = HT_WORK_FP32}},
    {"CS2R",
     {HT_ARITHMETIC | HT_FILLS_REGISTERS | HT_IN_PROBES, HT_UNIT_COUNTER, .destination_width = 2,
      .widest_operand = 2}},
    {"CS2R.32", {.destination_width = 1, .widest_operand = 1}},

    {"S2R", {HT_IN_PROBES, .widest_operand = 1}},
    {"MUFU", {.work = HT_WORK_SPECIAL, .widest_operand = 1}},
    {"POPC FLO", {.work = HT_WORK_INTEGER, .widest_operand = 1}},
    {"I2FP", {HT_KEEPS_SUMS, .work = HT_WORK_CONVERSION, .widest_operand = 1}},
    {"BMSK REDUX", {.classes = HT_IN_PROBES}},
    {"F2I I2F", {HT_FILLS_REGISTERS, .destination_width = 1, .work = HT_WORK_CONVERSION}},
    {"F2F FRND", {.destination_width = 1, .work = HT_WORK_CONVERSION}},
    // The destination's type comes first.
    {"F2F.F64 F2I.U64 F2I.S64 I2F.F64 FRND.F64", {.destination_width = 2}},
    {"DADD DMUL DFMA ULEPC", {.destination_width = 2}},
    {"HMMA IMMA BMMA", {HT_WARP_MMA, .destination_width = 4}},
    {"TLD4", {.destination_width = 4}},
    {"DMMA", {.destination_width = 8, .widest_operand = 8}},
    {"SHFL", {HT_PASSES_TRUTH | HT_PREDICATE_FIRST, .widest_operand = 1}},
    {"VOTE", {HT_VOTES | TESTS, .widest_operand = 1}},
    {"VOTEU", {HT_VOTES | TESTS | HT_IN_PROBES, .unit = HT_UNIT_VOTE}},
    {"ELECT", {.classes = HT_ELECTS | HT_PREDICATE_FIRST | HT_FILLS_PREDICATES}},
    {"MATCH QSPC", {.classes = HT_PREDICATE_FIRST}},

    {"LD", {.classes = LOAD | HT_GENERIC_ACCESS | HT_GLOBAL_LOAD, .work = HT_WORK_GLOBAL_LOAD}},
    {"LDG", {.classes = LOAD | HT_GLOBAL_LOAD | HT_IN_PROBES, .work = HT_WORK_GLOBAL_LOAD}},
    {"LDS", {.classes = LOAD | HT_IN_PROBES, .work = HT_WORK_SHARED_LOAD}},
    {"LDSM", {.classes = LOAD | HT_MATRIX_LOAD, .work = HT_WORK_SHARED_LOAD}},
    {"LDL", {.classes = LOAD | HT_LOCAL_ACCESS, .work = HT_WORK_SPILL}},
    {"LDC", {LOAD | HT_COPIES | HT_IN_PROBES, .widest_operand = 2}},
    {"ST", {.classes = HT_READS_LATE | HT_STORE | HT_GENERIC_ACCESS, .work = HT_WORK_GLOBAL_STORE}},
    {"RED REDG", {.classes = HT_READS_LATE | HT_STORE, .work = HT_WORK_GLOBAL_STORE}},
    {"STS", {.classes = HT_READS_LATE | HT_STORE, .work = HT_WORK_SHARED_STORE}},
    {"STG", {.classes = HT_READS_LATE | HT_STORE | HT_IN_PROBES, .work = HT_WORK_GLOBAL_STORE}},
    {"STL", {.classes = HT_READS_LATE | HT_LOCAL_ACCESS, .work = HT_WORK_SPILL}},
    {"ATOM ATOMG",
     {.classes = HT_READS_LATE | HT_GLOBAL_ATOMIC | HT_PREDICATE_FIRST,
      .work = HT_WORK_GLOBAL_STORE}},
    {"STSM", {.classes = HT_READS_LATE, .work = HT_WORK_SHARED_STORE}},
    {"LDGSTS", {.classes = HT_READS_LATE, .work = HT_WORK_ASYNC_COPY}},
    {"ATOMS CCTL CCTLL SUST SURED SUATOM BMOV", {.classes = HT_READS_LATE}},
    {"TEX TLD", {HT_TEXTURE_LOAD, .destination_width = 4}},
    {"SULD", {.classes = HT_TEXTURE_LOAD}},
    {"FENCE.VIEW.ASYNC", {.classes = HT_PROXY_FENCE}},
    {"MEMBAR ERRBAR WARPGROUP.WAIT", {.classes = HT_TAKES_LONG}},

    {"BRA", {HT_BRANCH | HT_NO_DESTINATION | HT_IN_PROBES, .target = HT_TARGET_BRANCH}},
    {"BRA.U.ANY", {.classes = HT_LOOPS_ON_LANES | HT_GATHERS_LANES}},
    {"BRX BRXU", {HT_JUMP_TABLE | HT_NO_DESTINATION, .target = HT_TARGET_BRANCH}},
    {"CALL", {HT_CALL | HT_REJOINS | HT_NO_DESTINATION, .widest_operand = 2, .work = HT_WORK_CALL}},
    {"CALL.ABS", {.classes = HT_CALLS_OUT | HT_TAKES_LONG}},
    {"RET", {HT_RETURN | HT_NO_DESTINATION, .widest_operand = 2}},
    {"CALL.REL RET.REL", {.target = HT_TARGET_BRANCH}},
    {"JMP JMX JMXU RET.ABS RPCMOV KILL", {.classes = HT_JUMPS_ABSOLUTE}},
    {"LEPC", {HT_TAKES_ADDRESS, .target = HT_TARGET_LOAD_ADDRESS, .destination_width = 2}},
    {"EXIT", {SITE(HT_SITE_EXIT, HT_EXIT | HT_MAY_YIELD | HT_NO_DESTINATION)}},
    {"BSSY", {HT_NO_DESTINATION, .target = HT_TARGET_RECONVERGE}},
    {"BSYNC", {.classes = HT_MAY_YIELD | HT_NO_DESTINATION | HT_GATHERS_LANES | HT_REJOINS}},
    {"WARPSYNC", {.classes = HT_MAY_YIELD | HT_NO_DESTINATION | HT_GATHERS_LANES}},
    {"WARPSYNC.COLLECTIVE", {HT_BEGINS_COLLECTIVE, .target = HT_TARGET_BRANCH}},
    {"ENDCOLLECTIVE", {.classes = HT_ENDS_COLLECTIVE | HT_REJOINS}},
    {"BREAK", {.classes = HT_MAY_YIELD | HT_NO_DESTINATION}},
    {"YIELD", {.classes = HT_MAY_YIELD}},
    {"NANOSLEEP", {.classes = HT_MAY_YIELD | HT_NO_DESTINATION | HT_TAKES_LONG}},
    {"BPT", {.classes = HT_MAY_YIELD | HT_TAKES_LONG}},

    {"HGMMA QGMMA IGMMA BGMMA", {.classes = HT_WGMMA}},
    {"WARPGROUP.DEPBAR", {SITE(HT_SITE_WGMMA_WAIT, HT_WGMMA_WAIT)}},
    {"UTMALDG", {SITE(HT_SITE_TMA_LOAD, HT_TMA_LOAD | HT_USES_TENSOR_MAP)}},
    {"UTMASTG UTMAREDG", {SITE(HT_SITE_TMA_STORE, HT_USES_TENSOR_MAP)}},
    {"UBLKCP UBLKRED", {SITE(HT_SITE_TMA_STORE, 0)}},
    {"UBLKCP.S UBLKRED.S", {SITE(HT_SITE_TMA_LOAD, HT_TMA_LOAD)}}, // into shared memory
    {"UTMACMDFLUSH", {SITE(HT_SITE_COPY_COMMIT, HT_COMMITS_STORES)}},
    {"LDGDEPBAR", {SITE(HT_SITE_COPY_COMMIT, HT_COMMITS_LOADS)}},
    {"DEPBAR", {.classes = HT_AWAITS_COUNT | HT_TAKES_LONG}},
    {"DEPBAR.LE", {SITE(HT_SITE_COPY_WAIT, 0)}},
    {"SYNCS", {HT_READS_LATE, .widest_operand = 2}},
    {"SYNCS.EXCH", {SITE(HT_SITE_MBARRIER_INIT, 0)}},
    {"SYNCS.PHASECHK", {SITE(HT_SITE_MBARRIER_WAIT, HT_MBARRIER_POLL | HT_FILLS_PREDICATES)}},
    {"SYNCS.ARRIVE", {SITE(HT_SITE_MBARRIER_ARRIVE, HT_MBARRIER_ARRIVE), .destination_width = 2}},
    {"ARRIVES", {SITE(HT_SITE_MBARRIER_ARRIVE, HT_READS_LATE)}},
    {"STAS REDAS", {SITE(HT_SITE_MBARRIER_EXPECT, HT_READS_LATE)}},
    {"BAR", {SITE(HT_SITE_BARRIER_SYNC, HT_BARRIER | HT_MAY_YIELD | HT_NO_DESTINATION)}},
    {"BAR.SYNC BAR.RED", {.classes = HT_STOPS_AT_BARRIER}},
    {"BAR.ARV", {SITE(HT_SITE_BARRIER_ARRIVE, 0)}},
    {"UCGABAR_ARV", {SITE(HT_SITE_CLUSTER_ARRIVE, 0)}},
    {"UCGABAR_WAIT", {SITE(HT_SITE_CLUSTER_WAIT, HT_BARRIER | HT_STOPS_AT_BARRIER | HT_MAY_YIELD)}},
    {"ACQBULK", {SITE(HT_SITE_GRID_WAIT, HT_BARRIER | HT_STOPS_AT_BARRIER | HT_MAY_YIELD)}},
    {"PREEXIT", {SITE(HT_SITE_GRID_TRIGGER, 0)}},
    {"USETMAXREG", {SITE(HT_SITE_SET_REGISTERS, HT_SETS_REGISTERS | HT_MAY_YIELD)}},
    {"USETMAXREG.TRY_ALLOC", {.classes = HT_REQUESTS_REGISTERS}},
    {"PMTRIG", {SITE(HT_SITE_REGION_BEGIN, 0)}},
};

// The first that has the name holds.
static const char *const FORMULAS[HT_FORMULA_COUNT] = {
    [HT_FORMULA_NONE] = "IMAD.HI UIMAD.HI",  [HT_FORMULA_COPY] = "MOV UMOV R2UR S2R S2UR CS2R",
    [HT_FORMULA_SUM] = "IADD3 UIADD3 VIADD", [HT_FORMULA_PRODUCT_SUM] = "IMAD UIMAD",
    [HT_FORMULA_SHIFTED_SUM] = "LEA ULEA",   [HT_FORMULA_SHIFT] = "SHF USHF",
    [HT_FORMULA_LOGIC] = "LOP3 ULOP3",       [HT_FORMULA_PERMUTE] = "PRMT UPRMT",
    [HT_FORMULA_SELECT] = "SEL USEL",        [HT_FORMULA_FROM_LANE] = "SHFL.IDX",
    [HT_FORMULA_COMPARE] = "ISETP UISETP",   [HT_FORMULA_PREDICATE_LOGIC] = "PLOP3 UPLOP3",
};

static const char *const EXECUTORS[HT_EXECUTOR_COUNT] = {
    [HT_ON_FLOAT] = "FADD FMUL FFMA HADD2 HMUL2 HFMA2",
    [HT_ON_MULTIPLIER] = "IMAD IDP",
    [HT_ON_LOGIC] = ("IADD3 VIADD LEA LOP3 PLOP3 SHF SEL PRMT MOV ISETP VIMNMX VIADDMNMX IABS P2R "
                     "R2P FMNMX FSEL FSETP FSET HMNMX2 HSETP2 F2FP I2FP"),
    [HT_ON_SPECIAL] = "MUFU F2I I2F F2F FRND POPC FLO BREV",
    [HT_ON_DOUBLE] = "DADD DMUL DFMA DSETP",
    [HT_ON_SHUFFLE] = "SHFL",
    [HT_ON_TENSOR] = "HGMMA QGMMA IGMMA BGMMA HMMA IMMA BMMA DMMA",
    [HT_ON_FENCE] = "MEMBAR FENCE NANOSLEEP",
};

// Whether the mnemonic is, or continues with a dot from, one of the names.
static bool is_among(const char *mnemonic, const char *names) {
    while (*names) {
        size_t length = strcspn(names, " ");
        if (*names == *mnemonic && strncmp(mnemonic, names, length) == 0 &&
            (!mnemonic[length] || mnemonic[length] == '.'))
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

static void apply(const ht_opcode *row, ht_opcode *opcode) {
    opcode->classes |= row->classes;
    if (row->classes & HT_IS_SITE)
        opcode->site = row->site;
    if (row->work)
        opcode->work = row->work;
    if (row->unit)
        opcode->unit = row->unit;
    if (row->target)
        opcode->target = row->target;
    if (row->destination_width)
        opcode->destination_width = row->destination_width;
    if (row->widest_operand)
        opcode->widest_operand = row->widest_operand;
}

ht_opcode ht_opcode_of(const char *mnemonic) {
    ht_opcode opcode = {0};
    if (*mnemonic == 'U')
        opcode = (ht_opcode){HT_UNIFORM, .unit = HT_UNIT_UNIFORM};
    for (const struct row *row = ROWS; row < ROWS + HT_COUNT(ROWS); row++)
        if (is_among(mnemonic, row->names))
            apply(&row->is, &opcode);
    for (ht_formula formula = HT_FORMULA_COUNT; formula-- > 0;)
        if (is_among(mnemonic, FORMULAS[formula]))
            opcode.formula = formula;
    for (ht_executor executor = HT_ON_ANY + 1; executor < HT_EXECUTOR_COUNT; executor++)
        if (is_among(mnemonic, EXECUTORS[executor]))
            opcode.executor = executor;
    if (opcode.widest_operand == 1 && strstr(mnemonic, "64") && !(opcode.classes & HT_FUNNEL_SHIFT))
        opcode.widest_operand = 0;
    if (opcode.widest_operand == 1)
        opcode.classes |= HT_FILLS_REGISTERS;
    return opcode;
}
