#include "patch/emit/recorder.h"

static void queue(ht_recorder *recorder, ht_snippet snippet) {
    ht_scheduler_queue(recorder->scheduler, &snippet);
}

// The one that has rested longest, since a store may still be reading the others.
static unsigned take_register(ht_recorder *recorder, const ht_holding *holding) {
    unsigned chosen = HT_STACK_POINTER;
    HT_EACH_REGISTER (id, &holding->spare)
        if (recorder->last_record[id] <= recorder->last_record[chosen])
            chosen = id;
    recorder->last_record[chosen] = ++recorder->records;
    return chosen;
}

static uint16_t take_predicate(ht_recorder *recorder, const ht_probe *probe) {
    uint16_t free = ht_free_predicate(recorder->loans, recorder->program, probe);
    if (free == recorder->store_guard)
        recorder->store_guard = HT_NO_REGISTER;
    return free;
}

static ht_store_guard choose_store_guard(ht_recorder *recorder, const ht_probe *probe,
                                         bool continues_run) {
    bool by_lane = probe->guard.id < HT_UP;
    uint16_t steady = recorder->with.steady_store_guard;
    if (recorder->with.detail == HT_DETAIL_FULL) // every warp records
        return (ht_store_guard){HT_NO_REGISTER, false};
    if (!by_lane && (steady != HT_NO_REGISTER || recorder->store_guard != HT_NO_REGISTER))
        return (ht_store_guard){HT_MIN(steady, recorder->store_guard), true};
    uint16_t free = take_predicate(recorder, probe);
    recorder->store_guard = by_lane ? recorder->store_guard : free;
    return (ht_store_guard){free, continues_run};
}

// The length of the run of an operand and its values that the probe ends; 0 if it goes on.
static unsigned run_ended(const ht_probes *probes, uint32_t index) {
    if (index + 1 < probes->count && probes->items[index + 1].type.form == HT_FORM_VALUE)
        return 0;
    unsigned length = 1;
    while (probes->items[index--].type.form == HT_FORM_VALUE)
        length++;
    return length;
}

static void capture(ht_recorder *recorder, const ht_probe *probe, ht_held record, unsigned busy) {
    bool needs_predicate =
        record.obeys_guard && probe->guard.id != HT_NO_REGISTER && probe->guard.id >= HT_UP;
    ht_snippet snippet =
        ht_snippet_capture(&recorder->with, probe, record,
                           needs_predicate ? take_predicate(recorder, probe) : HT_NO_REGISTER,
                           record.holder == HT_STACK_POINTER ? busy : 0);
    ht_scheduler_hurry(recorder->scheduler, &snippet, ht_probe_sets_time(probe));
}

static void record_now(ht_recorder *recorder, uint32_t index, unsigned busy) {
    const ht_probe *probe = &recorder->probes->items[index];
    ht_held record = {.holder = take_register(recorder, &recorder->holdings[index])};
    capture(recorder, probe, record, busy);
    ht_store how = {choose_store_guard(recorder, probe, false), run_ended(recorder->probes, index)};
    queue(recorder, ht_snippet_store(&recorder->with, probe, record, how));
    if (probe->source != HT_NO_REGISTER && probe->source == recorder->with.counter)
        queue(recorder, ht_snippet_clear_count(&recorder->with));
}

// The lanes that captured the run.
static ht_predicate test_run(ht_recorder *recorder, const ht_run *run, const ht_probe *here) {
    if (!run->is_doubtful)
        return HT_ALWAYS;
    ht_predicate lanes = {take_predicate(recorder, here), false};
    queue(recorder,
          ht_snippet_test_captured(recorder->holdings[run->probes.items[0]].holder, lanes.id));
    return lanes;
}

// Storing spoils a register, so with `copies` each record goes through another.
static void store_held(ht_recorder *recorder, uint32_t index, bool copies, unsigned busy) {
    const ht_probe *here = &recorder->probes->items[index];
    const ht_holding *holding = &recorder->holdings[index];
    for (const ht_run *run = holding->runs; run < holding->runs + holding->run_count; run++) {
        ht_predicate lanes = test_run(recorder, run, here);
        for (uint32_t i = 0, length = run->probes.count; i < length; i++) {
            ht_probe probe = recorder->probes->items[run->probes.items[i]];
            probe.point = here->point;
            probe.guard = lanes;
            unsigned holder = recorder->holdings[run->probes.items[i]].holder;
            ht_held record = {copies ? take_register(recorder, holding) : holder, .waits = true};
            if (copies)
                queue(recorder, ht_snippet_copy(record.holder, holder, busy));
            ht_store how = {choose_store_guard(recorder, &probe, i > 0),
                            i + 1 == length ? length : 0};
            queue(recorder, ht_snippet_store(&recorder->with, &probe, record, how));
        }
    }
}

// A wait that never ends must hide nothing. One that does end leaves the records to the store
// point, so this stores copies, and then steps back over them.
static void record_blocked(ht_recorder *recorder, uint32_t index, unsigned busy) {
    const ht_holding *holding = &recorder->holdings[index];
    store_held(recorder, index, true, busy);
    record_now(recorder, index, busy);
    for (const ht_run *run = holding->runs; run < holding->runs + holding->run_count; run++) {
        ht_predicate lanes = test_run(recorder, run, &recorder->probes->items[index]);
        queue(recorder, ht_snippet_step_back(&recorder->with, run->probes.count, lanes));
    }
}

static void await(ht_recorder *recorder, unsigned scoreboards) {
    queue(recorder, ht_snippet_await(scoreboards));
    ht_scheduler_flush(recorder->scheduler);
}

static void forget(ht_recorder *recorder, const ht_holding *holding, unsigned leader) {
    ht_registers members = {0};
    for (const ht_run *run = holding->runs; run < holding->runs + holding->run_count; run++)
        if (recorder->holdings[run->probes.items[0]].holder == leader)
            HT_EACH (index, run->probes)
                ht_registers_add(&members, recorder->holdings[index].holder);
    queue(recorder, ht_snippet_forget(leader, &members));
}

void ht_recorder_probe(ht_recorder *recorder, uint32_t index, unsigned busy) {
    const ht_probe *probe = &recorder->probes->items[index];
    const ht_holding *holding = &recorder->holdings[index];
    recorder->with = recorder->loans->resources;
    if (recorder->with.spare_is_borrowed && holding->vote != HT_NO_REGISTER) {
        recorder->with.spare_is_borrowed = false;
        recorder->with.spare_predicate = holding->vote - HT_UP;
    }
    if (probe->duty == HT_COUNTS) {
        queue(recorder, ht_snippet_count(&recorder->with, probe));
    } else if (probe->duty != HT_RECORDS) {
        store_held(recorder, index, false, busy);
        if (holding->awaits)
            await(recorder, holding->awaits);
        HT_EACH_REGISTER (leader, &holding->forgotten)
            forget(recorder, holding, leader);
    } else if (probe->type.role == HT_RECORD_BLOCKED) {
        record_blocked(recorder, index, busy);
    } else if (holding->holder != HT_NO_REGISTER) {
        capture(recorder, probe,
                (ht_held){holding->holder, true, probe->type.form != HT_FORM_VALUE}, busy);
    } else if (probe->type.form != HT_FORM_IMPLIED) {
        record_now(recorder, index, busy);
    }
}
