#include "patch/warnings/warnings.h"

#include "patch/warnings/checks.h"

void ht_warnings_find(const ht_program *program, ht_kernel *kernel, ht_arena *arena) {
    ht_checked_code code = {program, ht_first_accesses(program, arena), kernel, arena};
    ht_check_fences(&code);
    ht_check_peer_exits(&code);
    ht_check_main_loops(kernel, arena);
    kernel->is_checked = true;
}
