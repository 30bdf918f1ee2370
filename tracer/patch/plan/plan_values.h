// The values that full detail adds to a site's operand.
#ifndef HT_PATCH_PLAN_PLAN_VALUES_H
#define HT_PATCH_PLAN_PLAN_VALUES_H

#include "patch/plan/probe.h"

unsigned ht_parity_register(const ht_instruction *poll);

// These follow the newest probe, which is the operand.
void ht_plan_parity(ht_probes *probes, const ht_instruction *poll, ht_arena *arena);
void ht_plan_values(ht_probes *probes, const ht_instruction *instruction, const ht_site *site,
                    ht_arena *arena);

// Reads the box of a load's tensor map, if it has one. Goes before the load's operand.
void ht_plan_tensor_map(ht_probes *probes, const ht_instruction *instruction, ht_point point,
                        uint32_t site, ht_arena *arena);

// Code from other tools than ptxas may wait for its TMA stores in any instruction's wait mask. That
// leaves no event, so nothing can be said of its stores' buffers.
bool ht_store_waits_are_sites(const ht_program *program);

#endif
