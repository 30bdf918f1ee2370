// The program's NVTX ranges, for the timeline and for --nvtx. NVTX loads this library by itself,
// perhaps before CUDA starts, and each copy of it in the process asks once for our functions.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "base/hash.h"
#include "base/map.h"
#include "base/thread.h"
#include "inject/collect/worker.h"
#include "inject/host/host.h"
#include "inject/host/open_ranges.h"
#include "inject/host/output.h"
#include "inject/shapes/gate.h"

enum {
    NAME_BYTES = 1024,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ht_map strings, started;
static uint64_t started_count;

static const char *narrow(const wchar_t *wide, char text[NAME_BYTES]) {
    char *at = text;
    for (; wide && *wide && at < text + NAME_BYTES - 5; wide++) {
        static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
        uint32_t code = (uint32_t)*wide & 0x1fffff;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *at++ = (char)(LEADS[more] | code >> 6 * more);
        while (more--)
            *at++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *at = 0;
    return text;
}

static const char *message(const nvtxEventAttributes_t *event, char text[NAME_BYTES]) {
    if (!event || event->messageType == NVTX_MESSAGE_UNKNOWN)
        return NULL;
    if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE)
        return narrow(event->message.unicode, text);
    return event->messageType <= NVTX_MESSAGE_TYPE_REGISTERED ? event->message.ascii : NULL;
}

// --nvtx takes NAME, in any domain, or DOMAIN@NAME.
static bool is_selected(const char *domain, const char *name) {
    const char *wanted = ht_options()->nvtx;
    size_t length = domain ? strlen(domain) : 0;
    return wanted &&
           (!strcmp(wanted, name) || (domain && !strncmp(wanted, domain, length) &&
                                      wanted[length] == '@' && !strcmp(wanted + length + 1, name)));
}

static ht_open_range *open_range(const void *domain, const char *name) {
    static _Thread_local uint32_t thread;
    name = name ? name : "";
    size_t length = strnlen(name, NAME_BYTES);
    ht_open_range *opened = calloc(1, sizeof *opened + length + 1);
    if (!opened)
        return NULL;
    memcpy(opened->name, name, length);
    opened->domain = domain;
    opened->thread = thread = thread ? thread : (uint32_t)ht_thread_id();
    opened->selects = is_selected(domain, name);
    if (opened->selects)
        ht_gate_range(1);
    opened->correlation = ht_open_ranges_last_call();
    opened->start_ns = ht_wall_ns();
    return opened;
}

static void finish_range(ht_open_range *closed) {
    if (ht_worker_is_running() && !ht_options_are_paused())
        ht_post_activity(&(ht_activity){
            .kind = HT_ACTIVITY_RANGE,
            .name = closed->name,
            .domain = closed->domain,
            .start_ns = closed->start_ns,
            .end_ns = HT_MAX(ht_wall_ns(), closed->start_ns),
            .correlation = closed->correlation,
            .size_or_shape = ht_open_ranges_last_call(),
            .stream = closed->thread,
            .depth = closed->depth,
        });
    if (closed->selects)
        ht_gate_range(-1);
    free(closed);
}

static int push(const void *domain, const char *name) {
    ht_open_range *pushed = open_range(domain, name);
    if (!pushed)
        return -1;
    ht_open_ranges_push(pushed);
    return (int)pushed->depth;
}

static int pop_in(nvtxDomainHandle_t domain) {
    ht_open_range *popped = ht_open_ranges_pop(domain);
    if (!popped)
        return -1;
    int depth = (int)popped->depth;
    finish_range(popped);
    return depth;
}

static nvtxRangeId_t start(const void *domain, const char *name) {
    ht_open_range *opened = open_range(domain, name);
    pthread_mutex_lock(&lock);
    nvtxRangeId_t id = ++started_count;
    bool kept = opened && ht_map_put(&started, id, (ht_map_value){.pointer = opened});
    pthread_mutex_unlock(&lock);
    if (opened && !kept)
        finish_range(opened);
    return id; // NOLINT(clang-analyzer-unix.Malloc): the map holds it
}

static void end(nvtxRangeId_t id) {
    pthread_mutex_lock(&lock);
    const ht_map_value *found = ht_map_get(&started, id);
    ht_open_range *ended = found ? found->pointer : NULL;
    ht_map_remove(&started, id);
    pthread_mutex_unlock(&lock);
    if (ended)
        finish_range(ended);
}

// The handle of a domain or of a registered string: one lasting copy of its text.
static void *intern(const char *text) {
    if (!text)
        return NULL;
    uint64_t key = ht_hash(text, strlen(text)) | 1;
    pthread_mutex_lock(&lock);
    const ht_map_value *found = ht_map_get(&strings, key);
    char *copy = found ? found->pointer : strdup(text);
    if (copy && !found)
        ht_map_put(&strings, key, (ht_map_value){.pointer = copy});
    pthread_mutex_unlock(&lock);
    return copy;
}

static int push_in(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    char text[NAME_BYTES];
    return push(domain, message(event, text));
}

static int push_event(const nvtxEventAttributes_t *event) {
    return push_in(NULL, event);
}

static int push_text(const char *name) {
    return push(NULL, name);
}

static int push_wide(const wchar_t *name) {
    char text[NAME_BYTES];
    return push(NULL, narrow(name, text));
}

static int pop(void) {
    return pop_in(NULL);
}

static nvtxRangeId_t start_in(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event) {
    char text[NAME_BYTES];
    return start(domain, message(event, text));
}

static nvtxRangeId_t start_event(const nvtxEventAttributes_t *event) {
    return start_in(NULL, event);
}

static nvtxRangeId_t start_text(const char *name) {
    return start(NULL, name);
}

static nvtxRangeId_t start_wide(const wchar_t *name) {
    char text[NAME_BYTES];
    return start(NULL, narrow(name, text));
}

static void end_in(nvtxDomainHandle_t domain, nvtxRangeId_t id) {
    (void)domain;
    end(id);
}

static void *intern_wide(const wchar_t *name) {
    char text[NAME_BYTES];
    return intern(narrow(name, text));
}

static void *register_text(nvtxDomainHandle_t domain, const char *text) {
    (void)domain;
    return intern(text);
}

static void *register_wide(nvtxDomainHandle_t domain, const wchar_t *text) {
    (void)domain;
    return intern_wide(text);
}

#define CORE(name, function)                                                                       \
    { NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_##name, (NvtxFunctionPointer)(function) }
#define DOMAINS(name, function)                                                                    \
    { NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_Domain##name, (NvtxFunctionPointer)(function) }

static const struct {
    NvtxCallbackModule module;
    unsigned slot;
    NvtxFunctionPointer function;
} FUNCTIONS[] = {
    CORE(RangePushEx, push_event),
    CORE(RangePushA, push_text),
    CORE(RangePushW, push_wide),
    CORE(RangePop, pop),
    CORE(RangeStartEx, start_event),
    CORE(RangeStartA, start_text),
    CORE(RangeStartW, start_wide),
    CORE(RangeEnd, end),
    DOMAINS(RangePushEx, push_in),
    DOMAINS(RangePop, pop_in),
    DOMAINS(RangeStartEx, start_in),
    DOMAINS(RangeEnd, end_in),
    DOMAINS(CreateA, intern),
    DOMAINS(CreateW, intern_wide),
    DOMAINS(RegisterStringA, register_text),
    DOMAINS(RegisterStringW, register_wide),
};

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void give_lock(void) {
    pthread_mutex_unlock(&lock);
}

static void survive_forks(void) {
    pthread_atfork(take_lock, give_lock, give_lock);
}

// NVTX calls this because NVTX_INJECTION64_PATH names the library.
__attribute__((visibility("default"))) int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const NvtxExportTableCallbacks *tables = get(NVTX_ETID_CALLBACKS);
    if (!tables || !(ht_options()->parts || ht_options()->block))
        return 0;
    pthread_once(&once, survive_forks);
    for (size_t i = 0; i < HT_COUNT(FUNCTIONS); i++) {
        NvtxFunctionTable table;
        unsigned size;
        if (tables->GetModuleFunctionTable(FUNCTIONS[i].module, &table, &size) &&
            FUNCTIONS[i].slot < size && table[FUNCTIONS[i].slot])
            *table[FUNCTIONS[i].slot] = FUNCTIONS[i].function;
    }
    return 1;
}
