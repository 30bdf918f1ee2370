#include "inject/kernels/patcher.h"

#include <errno.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "format/names.h"
#include "inject/host/host.h"
#include "inject/host/spawn.h"
#include "inject/kernels/cache.h"

enum {
    TIME_LIMIT_SECONDS = 120,
    CACHE_BYTES = 512 << 20,
    LEAST_WIDTH = 2,
    MOST_WIDTH = 16,
};

static sem_t free_places;
static atomic_uint under_way;
static _Atomic uint64_t done_count;

typedef struct workspace {
    struct workspace *next;
    char *directory, *cubin, *twin, *log;
} workspace;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the next two
static workspace *workspaces;
static bool is_abandoned;

static void add_identity(ht_buffer *key, const char *program) {
    struct stat status = {0};
    stat(program, &status);
    ht_buffer_varint(key, (uint64_t)status.st_size);
    ht_buffer_varint(key, (uint64_t)status.st_mtim.tv_sec);
    ht_buffer_varint(key, (uint64_t)status.st_mtim.tv_nsec);
}

static const char *detail_name(const ht_twin_order *job) {
    return job->options->jitters ? "jitter" : ht_detail_name(job->detail);
}

// 0 without memory.
static uint64_t cache_key(const ht_twin_order *job) {
    ht_buffer key = {0};
    ht_buffer_varint(&key, job->image->hash);
    ht_buffer_varint(&key, job->image->size);
    ht_buffer_string(&key, job->name);
    ht_buffer_string(&key, detail_name(job));
    for (uint32_t i = 0; i < job->marks.count; i++)
        ht_buffer_varint(&key, job->marks.offsets[i]);
    ht_buffer_string(&key, HT_VERSION);
    add_identity(&key, job->options->patcher);
    add_identity(&key, job->options->nvdisasm);
    uint64_t hash = key.failed ? 0 : ht_hash(key.data, key.size);
    ht_buffer_free(&key);
    return hash;
}

static bool open_workspace(workspace *files, ht_arena *arena, ht_error *error) {
    const char *const parents[] = {ht_options()->temporary, "/tmp", ht_options()->parts};
    for (size_t i = 0; i < HT_COUNT(parents); i++) {
        char *path =
            parents[i] ? ht_arena_printf(arena, "%s/hopper-trace-XXXXXX", parents[i]) : NULL;
        if (!path || !mkdtemp(path))
            continue;
        *files = (workspace){
            .directory = path,
            .cubin = ht_arena_printf(arena, "%s/cubin", path),
            .twin = ht_arena_printf(arena, "%s/twin", path),
            .log = ht_arena_printf(arena, "%s/log", path),
        };
        if (files->cubin && files->twin && files->log)
            return true;
        rmdir(path);
    }
    return HT_FAIL(error, "cannot make a temporary directory (%s); set TMPDIR", strerror(errno));
}

static void close_workspace(const workspace *files) {
    unlink(files->cubin);
    unlink(files->twin);
    unlink(files->log);
    rmdir(files->directory);
}

static void explain(ht_spawn_result result, int detail, const char *log_path, ht_error *error) {
    ht_buffer log = {0};
    if (result == HT_SPAWN_NOT_STARTED)
        ht_error_set(error, "cannot run %s: %s", ht_options()->patcher, strerror(detail));
    else if (result == HT_SPAWN_TIMED_OUT)
        ht_error_set(error, "patching took more than %d s", TIME_LIMIT_SECONDS);
    else if (result == HT_SPAWN_CRASHED)
        ht_error_set(error, "the patcher was killed by signal %d", detail);
    else if (ht_file_read(log_path, &log, NULL) && log.size)
        ht_error_set(error, "%.*s", (int)strcspn((char *)log.data, "\n"), (char *)log.data);
    else
        ht_error_set(error, "the patcher exited with status %d", detail);
    ht_buffer_free(&log);
}

static bool run_patcher(ht_twin_order *job, const workspace *files, ht_buffer *encoded) {
    const ht_inject_options *options = job->options;
    if (!ht_file_replace(files->cubin, job->image->cubin, job->image->size, &job->error))
        return false;
    const char *argv[10 + 2 * HT_MOST_MARKS] = {
        options->patcher, "--nvdisasm", options->nvdisasm, "--detail",
        detail_name(job), "--kernel",   job->name};
    const char **next = argv + 7;
    char offsets[HT_MOST_MARKS][16];
    for (uint32_t i = 0; i < job->marks.count; i++) {
        snprintf(offsets[i], sizeof *offsets, "%u", job->marks.offsets[i]);
        *next++ = "--mark";
        *next++ = offsets[i];
    }
    *next++ = files->cubin;
    *next = files->twin;
    int code;
    ht_spawn_result result = ht_spawn((char *const *)argv, options->patcher_environment, files->log,
                                      TIME_LIMIT_SECONDS, &code);
    if (result == HT_SPAWN_SUCCEEDED)
        return ht_file_read(files->twin, encoded, &job->error);
    explain(result, code, files->log, &job->error);
    return false;
}

static bool enter_workspace(workspace *files, ht_arena *arena, ht_error *error) {
    pthread_mutex_lock(&lock);
    bool ok = is_abandoned ? HT_FAIL(error, "the program ended before it was patched")
                           : open_workspace(files, arena, error);
    if (ok) {
        files->next = workspaces;
        workspaces = files;
    }
    pthread_mutex_unlock(&lock);
    return ok;
}

static void leave_workspace(const workspace *files) {
    pthread_mutex_lock(&lock);
    workspace **link = &workspaces;
    while (*link != files)
        link = &(*link)->next;
    *link = files->next;
    close_workspace(files);
    pthread_mutex_unlock(&lock);
}

static bool patch(ht_twin_order *job, ht_buffer *encoded) {
    ht_arena scratch = {0};
    workspace files;
    while (sem_wait(&free_places)) {
    }
    if (job->options->progress && job->detail == job->options->detail && !job->marks.count)
        HT_SAY("patching %s", ht_name_short(job->name, &scratch));
    bool ok = enter_workspace(&files, &scratch, &job->error);
    if (ok) {
        ok = run_patcher(job, &files, encoded);
        leave_workspace(&files);
    }
    sem_post(&free_places);
    ht_arena_free(&scratch);
    return ok;
}

static bool decode(ht_twin_order *job, const ht_buffer *encoded) {
    return ht_twin_decode(encoded->data, encoded->size, &job->arena, &job->twin, &job->error) &&
           ((job->twin.kernel.name && !strcmp(job->twin.kernel.name, job->name)) ||
            HT_FAIL(&job->error, "the patcher's result is for another kernel"));
}

static void finish(ht_twin_order *job) {
    job->is_done = true;
    done_count++;
    under_way--;
}

static void *run_job(void *argument) {
    ht_twin_order *job = argument;
    uint64_t start = ht_steady_ns(), key = cache_key(job);
    ht_cache cache = {.directory = key ? ht_options()->cache : NULL, .limit_bytes = CACHE_BYTES};
    ht_buffer encoded = {0};
    bool cached = ht_cache_read(&cache, key, &encoded) && decode(job, &encoded);
    if (!cached)
        ht_buffer_free(&encoded);
    job->succeeded = cached || (patch(job, &encoded) && decode(job, &encoded));
    if (job->succeeded && !cached)
        ht_cache_write(&cache, key, encoded.data, encoded.size);
    ht_buffer_free(&encoded);
    HT_DEBUG("%s %.80s in %.1f ms: %s", cached ? "read" : "patched", job->name,
             (double)(ht_steady_ns() - start) / HT_MILLISECOND,
             job->succeeded ? "ok" : job->error.message);
    finish(job);
    return NULL;
}

size_t ht_patcher_width(void) {
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    return (size_t)HT_MIN(HT_MAX(processors, LEAST_WIDTH), MOST_WIDTH);
}

static void open_places(void) {
    sem_init(&free_places, 0, (unsigned)ht_patcher_width());
}

void ht_patcher_start(ht_twin_order *order) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_places);
    pthread_t thread;
    under_way++;
    if (ht_thread_start(&thread, run_job, order)) {
        pthread_detach(thread);
        return;
    }
    ht_error_set(&order->error, "cannot start a thread for the patcher");
    finish(order);
}

uint64_t ht_patcher_done_count(void) {
    return done_count;
}

bool ht_patcher_is_busy(void) {
    return under_way;
}

void ht_patcher_abandon(void) {
    pthread_mutex_lock(&lock);
    is_abandoned = true;
    for (const workspace *files = workspaces; files; files = files->next)
        close_workspace(files);
    pthread_mutex_unlock(&lock);
}
