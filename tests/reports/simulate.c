// ht-simulate FILE [KEY=VALUE...] [and KEY=VALUE...]...
// Writes a synthetic trace. The keys are the fields of sim_kernel, and `pid`; `and` starts another
// kernel. `ctas` follows `sms` unless it is given after it.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "reports/simulator.h"

typedef enum type {
    NUMBER,
    FLAG,
    TEXT
} type;

#define FIELD(name, type)                                                                          \
    { #name, offsetof(sim_kernel, name), type }

static const struct {
    const char *name;
    size_t offset;
    type type;
} FIELDS[] = {
    FIELD(name, TEXT),
    FIELD(text, TEXT),
    FIELD(sms, NUMBER),
    FIELD(ctas, NUMBER),
    FIELD(cluster, NUMBER),
    FIELD(tiles, NUMBER),
    FIELD(steps, NUMBER),
    FIELD(stages, NUMBER),
    FIELD(consumers, NUMBER),
    FIELD(in_flight, NUMBER),
    FIELD(ping_pong, FLAG),
    FIELD(tma_store, FLAG),
    FIELD(lead_only, FLAG),
    FIELD(muted, FLAG),
    FIELD(serialized, FLAG),
    FIELD(outline, FLAG),
    FIELD(shape, NUMBER),
    FIELD(unrolled, FLAG),
    FIELD(spare_barriers, NUMBER),
    FIELD(batch_cycles, NUMBER),
    FIELD(latency, NUMBER),
    FIELD(jitter, NUMBER),
    FIELD(epilogue, NUMBER),
    FIELD(compute, NUMBER),
    FIELD(producer_delay, NUMBER),
    FIELD(release_delay, NUMBER),
    FIELD(handoff_delay, NUMBER),
    FIELD(peer_delay, NUMBER),
    FIELD(spin, NUMBER),
    FIELD(launch_wait, NUMBER),
    FIELD(stray_wait, NUMBER),
    FIELD(slow_sm, NUMBER),
    FIELD(recorded_sms, NUMBER),
    FIELD(thinned, NUMBER),
    FIELD(kept_events, NUMBER),
    FIELD(counted_cycles, NUMBER),
    FIELD(rows, NUMBER),
    FIELD(box_rows, NUMBER),
    FIELD(launches, NUMBER),
};

static bool set_field(sim_kernel *kernel, const char *key, const char *value) {
    for (size_t i = 0; i < HT_COUNT(FIELDS); i++) {
        if (strcmp(key, FIELDS[i].name) != 0)
            continue;
        void *field = (char *)kernel + FIELDS[i].offset;
        if (FIELDS[i].type == TEXT)
            *(const char **)field = value;
        else if (FIELDS[i].type == FLAG)
            *(bool *)field = strtoul(value, NULL, 10) != 0;
        else
            *(uint32_t *)field = strtoul(value, NULL, 10);
        if (field == &kernel->sms)
            kernel->ctas = kernel->sms;
        return true;
    }
    return false;
}

int main(int argc, char **argv) {
    ht_arena arena = {0};
    sim_kernel *kernels = NULL;
    size_t count = 0;
    uint32_t pid = 1;
    *HT_PUSH(&arena, kernels, count) = sim_healthy();
    bool understood = argc > 1;
    for (int i = 2; understood && i < argc; i++) {
        char *value = strchr(argv[i], '=');
        if (value)
            *value++ = '\0';
        if (!strcmp(argv[i], "and"))
            *HT_PUSH(&arena, kernels, count) = sim_healthy();
        else if (value && !strcmp(argv[i], "pid"))
            pid = strtoul(value, NULL, 10);
        else
            understood = value && set_field(&kernels[count - 1], argv[i], value);
    }
    ht_error error = {
        "usage: ht-simulate FILE [KEY=VALUE...] [and KEY=VALUE...]...; see simulator.h"};
    bool ok = understood && sim_write(argv[1], kernels, count, pid, &error);
    if (!ok)
        ht_say("%s", error.message);
    ht_arena_free(&arena);
    return !ok;
}
