# What the injected library needs: it never exits, and runs no disassembler.
ht_library(ht_twin SOURCES cubin.c decode.c ring.c survey.c twin.c unwrap.c values.c LINK ht_format)

ht_library(ht_patch
  SOURCES aliases.c borrow.c describe.c disassemble.c distance.c draft.c edit.c hazards.c
          instruction.c listing.c loops.c parameters.c patch.c plan.c plan_values.c polls.c pool.c
          predicates.c program.c recorder.c regions.c registers.c relocate.c sass.c scheduler.c
          scoreboards.c sequence.c sites.c snippets.c snippets_values.c snippets_warp.c stack.c
          stash.c state.c succession.c waits.c weave.c windows.c
  LINK ht_twin)

ht_program(hopper-trace-patch SOURCES main.c LINK ht_patch)
