# What the injected library needs: it never exits, and runs no disassembler.
ht_library(ht_twin SOURCES cubin.c decode.c survey.c twin.c unwrap.c LINK ht_format)

ht_library(ht_patch
  SOURCES borrow.c describe.c disassemble.c distance.c hazards.c image.c instruction.c listing.c
          parameters.c patch.c plan.c polls.c program.c regions.c relocate.c sass.c scheduler.c
          scoreboards.c sequence.c sites.c snippets.c stack.c state.c waits.c weave.c
  LINK ht_twin)

ht_program(hopper-trace-patch SOURCES main.c LINK ht_patch)
