ht_library(ht_patch
  SOURCES sass/disassemble.c sass/encode.c sass/instruction.c sass/latency.c sass/listing.c sass/opcode_table.c sass/register_set.c sass/program.c
          flow/accumulators.c flow/origins.c
          flow/liveness.c flow/polls.c flow/predicates.c flow/stack.c flow/waits.c
          sites/blocks.c sites/describe.c sites/loops.c sites/marks.c sites/nest.c sites/read_outs.c sites/regions.c sites/sites.c
          plan/aliases.c plan/delays.c plan/load_runs.c plan/math.c plan/outline.c
          plan/distance.c plan/exits.c plan/loop_order.c plan/plan.c plan/plan_values.c
          plan/scoreboards.c plan/sequence.c plan/store_points.c
          emit/borrow.c emit/held_records.c emit/recorder.c emit/scheduler.c emit/snippet_builder.c
          emit/snippets.c emit/snippets_delay.c emit/snippets_values.c emit/snippets_warp.c emit/spare_registers.c
          emit/weave.c
          link/calls.c link/constants.c link/edit.c link/parameters.c link/relocate.c link/shrink.c link/variables.c
          warnings/addresses.c warnings/arithmetic.c warnings/checks.c warnings/fences.c
          warnings/main_loops.c warnings/peer_exits.c warnings/warnings.c
          hazards.c patch.c patterns.c patterns_seen.c
  LINK ht_cubin ht_format_sources ht_must ht_twin)

ht_program(hopper-trace-patch SOURCES main.c LINK ht_patch)
