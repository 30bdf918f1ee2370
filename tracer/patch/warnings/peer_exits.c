// A load or store in a peer's shared memory, after which nothing tells the peer that it may exit.
// Remote arrivals, atomics and volatile stores are how CTAs tell each other, so they are not
// judged.
#include "patch/warnings/checks.h"

// Whether another CTA could be waiting for it.
static bool signals_peer(const ht_checked_code *code, uint32_t index) {
    const ht_instruction *instruction = &code->program->code[index];
    return ht_is_site(instruction, HT_SITE_CLUSTER_ARRIVE) ||
           ht_is_site(instruction, HT_SITE_MBARRIER_EXPECT) ||
           (ht_is(instruction, HT_MBARRIER_ARRIVE) && ht_has_modifier(instruction, "RED")) ||
           (ht_is(instruction, HT_TMA_LOAD) &&
            (code->accesses[index].is_in_peer || ht_has_modifier(instruction, "MULTICAST"))) ||
           (ht_is(instruction, HT_STORE | HT_GLOBAL_ATOMIC) &&
            ht_has_modifier(instruction, "STRONG"));
}

static bool is_silent(const void *context, uint32_t from, uint32_t to) {
    (void)from;
    return !signals_peer(context, to);
}

// A signal that only comes with a loop's next turn does not cover the last turn. After a barrier of
// the CTA, another role may give the signal.
static bool is_left_untold(const ht_checked_code *code, uint32_t access, ht_arena *arena) {
    const ht_program *program = code->program;
    const uint32_t *after = ht_all_after(program, access, arena);
    const uint32_t *before = ht_all_before(program, access, arena);
    const uint32_t *silent = ht_program_search(program, (ht_indexes){&access, 1},
                                               (ht_search){false, is_silent, code}, arena);
    bool exits = false, hands_over = false, others_signal = false;
    for (uint32_t i = 0; i < program->count; i++) {
        bool signals = program->nodes[i].reachable && signals_peer(code, i);
        if (signals && after[i] && (i > access || !before[i]))
            return false;
        others_signal |= signals && !before[i];
        exits |= silent[i] && ht_is(&program->code[i], HT_EXIT);
        hands_over |= after[i] && ht_is(&program->code[i], HT_BARRIER | HT_MBARRIER_ARRIVE);
    }
    return exits && !(hands_over && others_signal);
}

static void warn(const ht_checked_code *code, uint32_t access) {
    bool writes = ht_is(&code->program->code[access], HT_STORE);
    ht_warning warning = {
        HT_WARNING_PEER_EXIT, ht_place_of(code->program, access),
        .text = ht_must(ht_arena_printf(
            code->arena,
            "This %s a peer's shared memory, and no cluster barrier or signal follows. If the peer "
            "has exited by then, the launch fails.",
            writes ? "writes to" : "reads")),
        .advice = "End the kernel with a cluster barrier that every CTA of the cluster reaches."};
    ht_warn(code->kernel, warning, code->arena);
}

void ht_check_peer_exits(const ht_checked_code *code) {
    const ht_program *program = code->program;
    for (uint32_t i = 0; i < program->count; i++) {
        if (!code->accesses[i].is_in_peer || !ht_is(&program->code[i], HT_GENERIC_ACCESS) ||
            signals_peer(code, i))
            continue;
        ht_arena scratch = {0};
        if (is_left_untold(code, i, &scratch))
            warn(code, i);
        ht_arena_free(&scratch);
    }
}
