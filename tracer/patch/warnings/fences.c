// Shared memory that threads write and the TMA unit or the tensor cores then read, with no proxy
// fence. The two must name the same address, and a fence on any way between them counts, whoever
// executes it: a condition that guards both the write and the fence cannot be told from the code.
#include "patch/warnings/checks.h"

typedef struct pair {
    const ht_checked_code *code;
    uint32_t write, read;
    const uint32_t *within; // or NULL
    bool stays_ahead;       // of the write, in the order of the code
    ht_arena arena;
} pair;

static bool has_class(const ht_program *program, const uint32_t *part, ht_classes classes) {
    for (uint32_t i = 0; i < program->count; i++)
        if (part[i] && ht_is(&program->code[i], classes) && !program->code[i].never)
            return true;
    return false;
}

static bool leads_on(const void *context, uint32_t from, uint32_t to) {
    const pair *two = context;
    return from != two->read && (!two->stays_ahead || to > two->write);
}

static bool leads_back(const void *context, uint32_t from, uint32_t to) {
    const pair *two = context;
    return from != two->write && two->within[to];
}

// The instructions on the ways from the write to the read, or NULL if there is none. Ways round an
// outer loop are left out if there are others, or a fence for another buffer would hide the lack.
static const uint32_t *between(pair *two) {
    const ht_program *program = two->code->program;
    for (int ahead = two->read > two->write; ahead >= 0; ahead--) {
        two->stays_ahead = ahead;
        two->within = ht_program_search(program, (ht_indexes){&two->write, 1},
                                        (ht_search){false, leads_on, two}, &two->arena);
        if (two->within[two->read])
            return ht_program_search(program, (ht_indexes){&two->read, 1},
                                     (ht_search){true, leads_back, two}, &two->arena);
    }
    return NULL;
}

// Whether what was written may be for threads to read, or a load may have replaced it: kernels use
// one piece of shared memory for several things in turn.
static bool may_be_reused(const pair *two, const uint32_t *later) {
    const ht_program *program = two->code->program;
    const ht_first_access *accesses = two->code->accesses;
    for (uint32_t i = 0; i < program->count; i++) {
        const ht_instruction *other = &program->code[i];
        bool loads = ht_is(other, HT_TMA_LOAD) || other->opcode.work == HT_WORK_ASYNC_COPY;
        bool reads = ht_is(other, HT_GENERIC_ACCESS) || other->opcode.work == HT_WORK_SHARED_LOAD;
        bool may_overlap = accesses[i].address == HT_UNKNOWN_ADDRESS ||
                           accesses[i].address == accesses[two->write].address;
        if ((loads && may_overlap && program->nodes[i].reachable) || (reads && later[i]))
            return true;
    }
    return false;
}

// One warp writes and signals, and another reads. Fences from before the two parted do not count.
static bool lacks_fence_across_roles(pair *two) {
    const ht_program *program = two->code->program;
    const uint32_t *after_write = ht_all_after(program, two->write, &two->arena);
    const uint32_t *before_write = ht_all_before(program, two->write, &two->arena);
    const uint32_t *before_read = ht_all_before(program, two->read, &two->arena);
    for (uint32_t i = 0; i < program->count; i++)
        if (ht_is(&program->code[i], HT_PROXY_FENCE) && before_read[i] && !before_write[i])
            return false;
    return !before_write[two->read] && !has_class(program, after_write, HT_PROXY_FENCE) &&
           has_class(program, after_write, HT_MBARRIER_ARRIVE | HT_BARRIER) &&
           !may_be_reused(two, after_write);
}

static bool lacks_fence(const ht_checked_code *code, uint32_t write, uint32_t read) {
    pair two = {code, write, .read = read};
    const uint32_t *ways = between(&two);
    bool lacks = ways ? !has_class(code->program, ways, HT_PROXY_FENCE) &&
                            !(has_class(code->program, ways,
                                        HT_MBARRIER_POLL | HT_AWAITS_COUNT | HT_TMA_LOAD) &&
                              may_be_reused(&two, ways))
                      : lacks_fence_across_roles(&two);
    ht_arena_free(&two.arena);
    return lacks;
}

// As most writes are. It saves searching the kernel for each.
static bool is_fenced_at_once(const ht_program *program, uint32_t write) {
    for (uint32_t i = write + 1; i < program->count && !ht_starts_block(program, i); i++) {
        const ht_instruction *next = &program->code[i];
        if (ht_is(next, HT_PROXY_FENCE | HT_WGMMA | HT_IS_SITE))
            return ht_is(next, HT_PROXY_FENCE);
    }
    return false;
}

// A WGMMA has the line of its batch: the compiler gives the last one another's.
static ht_code_place place_of_read(const ht_checked_code *code, uint32_t read) {
    ht_code_place place = ht_place_of(code->program, read);
    for (uint32_t i = 0; i < code->kernel->site_count; i++) {
        const ht_site *site = &code->kernel->sites[i];
        if (site->offset >= place.offset)
            return ht_site_place(site);
    }
    return place;
}

static void warn(const ht_checked_code *code, uint32_t write, uint32_t read) {
    ht_warning warning = {HT_WARNING_MISSING_FENCE, place_of_read(code, read),
                          .cause = ht_place_of(code->program, write)};
    warning.text = ht_must(ht_arena_printf(
        code->arena,
        "The %s reads shared memory that threads wrote at %s, with no proxy fence between, so it "
        "can read what was there before.",
        ht_is(&code->program->code[read], HT_WGMMA) ? "WGMMA" : "TMA store",
        ht_place_name(code->kernel, warning.cause, code->arena)));
    warning.advice = "Have each thread that writes execute fence.proxy.async, after its writes and "
                     "before the barrier that hands them over.";
    ht_warn(code->kernel, warning, code->arena);
}

void ht_check_fences(const ht_checked_code *code) {
    const ht_program *program = code->program;
    ht_indexes writes = {0};
    for (uint32_t i = 0; i < program->count; i++)
        if (program->code[i].opcode.work == HT_WORK_SHARED_STORE && !program->code[i].never &&
            code->accesses[i].address != HT_UNKNOWN_ADDRESS && !is_fenced_at_once(program, i))
            *HT_PUSH(code->arena, writes.items, writes.count) = i;
    for (uint32_t read = 0; read < program->count; read++) {
        const ht_instruction *reader = &program->code[read];
        if (!(ht_is(reader, HT_WGMMA) ? !ht_is_empty_commit(reader)
                                      : ht_is_site(reader, HT_SITE_TMA_STORE)))
            continue;
        HT_EACH (write, writes) {
            uint32_t address = code->accesses[write].address;
            if ((address == code->accesses[read].address ||
                 address == code->accesses[read].second) &&
                lacks_fence(code, write, read)) {
                warn(code, write, read);
                break;
            }
        }
    }
}
