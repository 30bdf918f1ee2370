#include "inject/host/options.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"
#include "format/names.h"

static const uint64_t DEFAULT_BUFFER_BYTES = 128ULL << 20;
// A piece may not cross a 4 GiB boundary, and must still fit wherever the buffer pool lands.
static const uint64_t MAX_BUFFER_BYTES = 2ULL << 30;
static const uint64_t DEFAULT_HANG_TIMEOUT_NS = 10000000000;

static ht_inject_options options; // as they are being read
static const ht_inject_options *_Atomic current;
static char *const *given; // settings in place of the environment's, or NULL
static atomic_bool paused;
static ht_arena strings; // copies, because the program may change its environment

static const char *find_setting(const char *name) {
    size_t length = strlen(name);
    for (char *const *setting = given; setting && *setting; setting++)
        if (!strncmp(*setting, name, length) && (*setting)[length] == '=')
            return *setting + length + 1;
    return given ? NULL : getenv(name);
}

static const char *read_text(const char *name) {
    const char *value = find_setting(name);
    return value && *value ? ht_arena_strdup(&strings, value) : NULL;
}

static bool is(const char *text, const char *word) {
    return text && !strcmp(text, word);
}

static bool read_number(const char *name, uint64_t *number) {
    const char *text = read_text(name);
    if (!text)
        return false;
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (errno || *end || !isdigit((unsigned char)*text))
        return HT_FAIL(&options.mistake, "%s is \"%s\", but must be a whole number", name, text);
    *number = value;
    return true;
}

static void read_sms(void) {
    const char *text = read_text(HT_ENV_SMS);
    memset(options.sms, text ? 0 : 0xff, sizeof options.sms);
    for (const char *at = text; at && *at;) {
        char *end;
        unsigned long sm = strtoul(at, &end, 10);
        if (end == at || sm >= HT_MAX_SMS || (*end && *end != ',')) {
            ht_error_set(&options.mistake, "%s is \"%s\", but must list SM ids below %d",
                         HT_ENV_SMS, text, HT_MAX_SMS);
            return;
        }
        options.sms[sm / 32] |= 1U << sm % 32;
        at = end + (*end == ',');
    }
}

static void read_selection(void) {
    const char *pattern = read_text(HT_ENV_KERNEL);
    options.has_kernel_filter =
        pattern && !regcomp(&options.kernel_filter, pattern, REG_EXTENDED | REG_NOSUB);
    if (pattern && !options.has_kernel_filter)
        ht_error_set(&options.mistake, "%s is \"%s\", which is no extended regular expression",
                     HT_ENV_KERNEL, pattern);
    options.launch_count = UINT64_MAX;
    options.exact |= read_number(HT_ENV_LAUNCH_SKIP, &options.launch_skip);
    options.exact |= read_number(HT_ENV_LAUNCH_COUNT, &options.launch_count);
    options.exact |= read_number(HT_ENV_LAUNCH_EVERY, &options.launch_every);
    options.launch_every = HT_MAX(options.launch_every, 1);
    options.hang_timeout_ns = DEFAULT_HANG_TIMEOUT_NS;
    options.hang_timeout_given = read_number(HT_ENV_HANG_TIMEOUT, &options.hang_timeout_ns);
    options.exact |= options.hang_timeout_given || options.jitters;
    const char *blocking = read_text("CUDA_LAUNCH_BLOCKING");
    options.launches_block = blocking && strcmp(blocking, "0") != 0;
    options.kill_on_hang = read_text(HT_ENV_KILL_ON_HANG);
    options.nvtx = read_text(HT_ENV_NVTX);
    options.from_start = !is(read_text(HT_ENV_FROM_START), "off");
}

static void read_metrics(void) {
    const char *text = read_text(HT_ENV_METRICS);
    // Reading counters waits for the launch, which may be the one that hangs.
    if (!text && (options.hang_timeout_given || options.jitters))
        text = "off";
    if (!text)
        return;
    options.metrics = is(text, "off") ? HT_METRICS_OFF : HT_METRICS_ON;
    if (!is(text, "off") && !is(text, "on"))
        options.metric_list = text;
}

static bool loads_code(const char *variable) {
    static const char *const loaders[] = {
        "CUDA_INJECTION64_PATH=", "NVTX_INJECTION64_PATH=", "LD_PRELOAD=", "LD_AUDIT="};
    for (size_t i = 0; i < HT_COUNT(loaders); i++)
        if (!strncmp(variable, loaders[i], strlen(loaders[i])))
            return true;
    return false;
}

static char **copy_environment(void) {
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **copy = ht_arena_alloc(&strings, count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        if (!loads_code(environ[i]))
            copy[kept++] = ht_arena_strdup(&strings, environ[i]);
    return copy;
}

static void read_options(void) {
    options.parts = read_text(HT_ENV_PARTS);
    options.patcher = read_text(HT_ENV_PATCHER);
    options.nvdisasm = read_text(HT_ENV_NVDISASM);
    options.cupti = read_text(HT_ENV_CUPTI);
    options.cache = read_text(HT_ENV_CACHE);
    options.temporary = read_text("TMPDIR");
    options.patcher_environment = copy_environment();
    options.progress = read_text(HT_ENV_PROGRESS);
    options.debug = read_text(HT_ENV_DEBUG);
    ht_detail_parse(read_text(HT_ENV_DETAIL), &options.detail);
    options.jitters = read_number(HT_ENV_JITTER, &options.jitter_seed);
    options.detail = options.jitters ? HT_DETAIL_FULL : options.detail;
    options.buffer_bytes = DEFAULT_BUFFER_BYTES;
    read_number(HT_ENV_BUFFER, &options.buffer_bytes);
    options.buffer_bytes = HT_MIN(options.buffer_bytes, MAX_BUFFER_BYTES);
    fstat(STDERR_FILENO, &options.error_stream);
    read_selection();
    const char *timeline = read_text(HT_ENV_TIMELINE);
    options.timeline = is(timeline, "sampled") ? HT_TIMELINE_SAMPLED
                       : is(timeline, "off")   ? HT_TIMELINE_OFF
                                               : HT_TIMELINE_FULL;
    options.takes_stacks = !read_text(HT_ENV_NO_ORIGINS);
    options.adds_outlines = !read_text(HT_ENV_DETAIL) && !options.exact;
    read_sms();
    read_metrics();
}

// Other threads may be using the last copy, so it stays.
static void publish(void) {
    ht_inject_options *copy = ht_arena_alloc(&strings, 1, sizeof *copy);
    current = copy ? memcpy(copy, &options, sizeof options) : &options;
}

static void read_environment(void) {
    read_options();
    publish();
}

const ht_inject_options *ht_options(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return current;
}

void ht_options_replace(char *const *settings) {
    paused = true;
    options = (ht_inject_options){.block = ht_options()->block + 1};
    given = settings;
    read_options();
    given = NULL;
    options.temporary = read_text("TMPDIR");
    publish();
}

void ht_options_pause(bool pause) {
    paused = pause;
}

bool ht_options_are_paused(void) {
    return paused;
}

bool ht_options_match_kernel(const char *symbol) {
    const ht_inject_options *now = ht_options();
    if (!now->has_kernel_filter || !regexec(&now->kernel_filter, symbol, 0, NULL, 0))
        return true;
    ht_arena arena = {0};
    bool matches = !regexec(&now->kernel_filter, ht_name_demangle(symbol, &arena), 0, NULL, 0);
    ht_arena_free(&arena);
    return matches;
}
