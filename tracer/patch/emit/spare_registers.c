#include "patch/emit/spare_registers.h"

typedef struct question {
    const ht_program *program;
    const ht_registers *touched, *pool;
} question;

static uint32_t busy_after(const void *context, uint32_t index, uint32_t before) {
    const question *ask = context;
    ht_sass word = ask->program->code[index].word;
    uint32_t after = before & ~(uint32_t)ht_sass_get(word, HT_WAIT_MASK);
    if (!ht_registers_overlap(&ask->touched[index], ask->pool))
        return after;
    return after | ht_sass_scoreboard_bit(word, HT_READ_SCOREBOARD) |
           ht_sass_scoreboard_bit(word, HT_WRITE_SCOREBOARD);
}

ht_spare_registers ht_spare_registers_of(const ht_program *program, const ht_loops *loops,
                                         uint32_t loop, const ht_loans *loans, uint32_t wanted,
                                         ht_arena *arena) {
    const ht_register_use *use = &loans->registers;
    ht_registers taken = {0}, barred = {0}, idle = {0};
    unsigned predicates = 0;
    bool has_wgmma = false;
    for (uint32_t at = 0; at < program->count; at++) {
        if (loops->of[at] != loop)
            continue;
        ht_registers_merge(&taken, &use->live[at]);
        ht_registers_merge(&taken, &use->touched[at]);
        ht_registers_merge(&taken, &program->code[at].writes);
        HT_EACH (next, program->nodes[at].successors)
            ht_registers_merge(&barred, &use->barred[next]);
        predicates |= loans->taken_predicates[at];
        idle = use->idle[at];
        has_wgmma |= ht_is(&program->code[at], HT_WGMMA);
    }
    ht_spare_registers pool = {.is_idle = true, .uniform_predicate = HT_NO_REGISTER};
    ht_registers dead = ht_registers_outside(&taken, &barred);
    // Idle ones come first, since nothing has to wait for them.
    for (int only_idle = 1; only_idle >= 0; only_idle--)
        HT_EACH_REGISTER (id, &dead)
            if (wanted && ht_registers_have(&idle, id) == only_idle) {
                ht_registers_add(&pool.general, id);
                pool.is_idle = only_idle;
                wanted--;
            }
    // WGMMAs need the whole warp, so no part of it can be using the predicate elsewhere.
    for (unsigned id = HT_UP; has_wgmma && id < HT_UP + HT_TRUE; id++)
        if (!(predicates >> (id - HT_P) & 1) && !ht_registers_have(&taken, id))
            pool.uniform_predicate = (uint16_t)id;
    pool.busy = ht_program_flow(program, busy_after,
                                &(question){program, use->touched, &pool.general}, arena);
    return pool;
}
