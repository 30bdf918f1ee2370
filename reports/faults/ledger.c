#include "faults/ledger.h"

ht_fault_kind ht_verdict_kind(const ht_verdict *verdict) {
    switch (verdict->reason) {
    case HT_TOO_MANY_BYTES: return HT_FAULT_EXCESS_BYTES;
    case HT_ARRIVAL_OVERFLOWS:
    case HT_ROUND_OVERFLOWS: return HT_FAULT_EXCESS_ARRIVAL;
    case HT_STALE_WAIT:
    case HT_EARLY_WAIT:
    case HT_PHASE_MISSED:
    case HT_NEVER_PRIMED: return HT_FAULT_WRONG_PARITY;
    case HT_RELEASE_UNDER_WGMMA:
    case HT_REFILL_UNDER_WGMMA:
    case HT_REFILL_UNRELEASED:
    case HT_REFILL_UNSEEN: return HT_FAULT_EARLY_REFILL;
    case HT_LAPPED:
        return verdict->account.barrier->takes_bytes ? HT_FAULT_EARLY_REFILL
                                                     : HT_FAULT_EXCESS_ARRIVAL;
    case HT_STORE_NOT_AWAITED:
    case HT_STORE_WAIT_TOO_LAX: return HT_FAULT_STORE_REUSE;
    case HT_REGISTERS: return HT_FAULT_REGISTER_BUDGET;
    case HT_LOAD_SKIPPED:
    case HT_SHORT_OF_BYTES: return HT_FAULT_MISSING_BYTES;
    case HT_SHORT_OF_ARRIVALS: return HT_FAULT_MISSING_ARRIVAL;
    case HT_PARTNER_GONE: return HT_FAULT_PARTNER_EXITED;
    case HT_NAMED_BARRIER: return HT_FAULT_NAMED_BARRIER;
    default: return HT_FAULT_UNKNOWN;
    }
}
