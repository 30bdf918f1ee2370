#include "inject/host/output.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "format/limits.h"
#include "inject/host/host.h"

enum {
    MAX_WAITING_ACTIVITY_BYTES = 64 << 20,
};

// Arrays of records, and the strings that they point to.
typedef struct batch {
    ht_buffer notes, devices, metrics, activities, periods;
    ht_arena strings;
    bool overflowed;
} batch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static batch posted;
static ht_map seen; // notes and devices
static size_t period_count;
static ht_writer *writer;
static char path[PATH_MAX];

static int32_t find_rank(void) {
    static const char *const names[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < HT_COUNT(names); i++) {
        const char *text = getenv(names[i]);
        char *end;
        long rank = text && *text ? strtol(text, &end, 10) : -1;
        if (rank >= 0 && rank <= INT32_MAX && !*end)
            return (int32_t)rank;
    }
    return -1;
}

static const char *read_command(ht_buffer *text) {
    if (!ht_file_read("/proc/self/cmdline", text, NULL))
        return "";
    for (size_t i = 0; i + 1 < text->size; i++)
        if (!text->data[i])
            text->data[i] = ' ';
    return (const char *)text->data;
}

bool ht_output_open(const char *parts, ht_error *error) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    ht_buffer command = {0};
    ht_process process = {
        .pid = (uint32_t)getpid(),
        .parent_pid = (uint32_t)getppid(),
        .rank = find_rank(),
        .host = host,
        .command = read_command(&command),
        .tool_version = HT_VERSION,
        .start_ns = ht_wall_ns(),
        .timeline = ht_options()->timeline,
    };
    if (parts)
        snprintf(path, sizeof path, "%s/%s-%u-%llu.htrace", parts,
                 strchr(host, '/') ? "host" : host, process.pid,
                 (unsigned long long)process.start_ns);
    else
        snprintf(path, sizeof path, "/dev/null");
    ht_writer *opened = ht_writer_open(path, &process, error);
    ht_buffer_free(&command);
    writer = opened ? opened : writer;
    return opened;
}

const char *ht_output_path(void) {
    return path;
}

static uint64_t hash_text(const char *text) {
    return text ? ht_hash(text, strlen(text)) : 0;
}

static bool is_new(uint64_t key) {
    return !ht_map_get(&seen, key) && ht_map_put(&seen, key, (ht_map_value){0});
}

static const char *keep(const char *text) {
    const char *copy = text ? ht_arena_strdup(&posted.strings, text) : NULL;
    return text && !copy ? "" : copy;
}

void ht_post_note(ht_note_kind kind, const char *subject, const char *format, ...) {
    ht_error text;
    va_list args;
    va_start(args, format);
    vsnprintf(text.message, sizeof text.message, format, args);
    va_end(args);
    pthread_mutex_lock(&lock);
    bool fresh = is_new(hash_text(subject) * 3 + hash_text(text.message));
    if (fresh) {
        ht_note note = {.kind = kind, .subject = keep(subject), .text = keep(text.message)};
        ht_buffer_append(&posted.notes, &note, sizeof note);
    }
    pthread_mutex_unlock(&lock);
    if (fresh)
        HT_DEBUG("note %d: %.80s: %s", kind, subject ? subject : "", text.message);
}

void ht_post_device(const ht_device *device) {
    pthread_mutex_lock(&lock);
    if (is_new(device->ordinal + 1ULL)) {
        ht_device copy = *device;
        copy.name = keep(device->name);
        copy.uuid = keep(device->uuid);
        ht_buffer_append(&posted.devices, &copy, sizeof copy);
    }
    pthread_mutex_unlock(&lock);
}

void ht_post_metrics(const ht_metric *metrics, size_t count) {
    pthread_mutex_lock(&lock);
    ht_buffer_append(&posted.metrics, metrics, count * sizeof *metrics);
    pthread_mutex_unlock(&lock);
}

void ht_post_activity(const ht_activity *activity) {
    pthread_mutex_lock(&lock);
    if (posted.activities.size < MAX_WAITING_ACTIVITY_BYTES) {
        ht_activity copy = *activity;
        copy.name = keep(activity->name);
        copy.domain = keep(activity->domain);
        ht_buffer_append(&posted.activities, &copy, sizeof copy);
    } else {
        posted.overflowed = true;
    }
    pthread_mutex_unlock(&lock);
}

void ht_post_period(const ht_period *period) {
    pthread_mutex_lock(&lock);
    if (period_count++ < HT_LIMIT_PERIODS)
        ht_buffer_append(&posted.periods, period, sizeof *period);
    pthread_mutex_unlock(&lock);
}

ht_writer *ht_output_writer(void) {
    return writer;
}

static void write_batch(const batch *items) {
    for (size_t i = 0; i < items->devices.size / sizeof(ht_device); i++)
        ht_writer_device(writer, (const ht_device *)items->devices.data + i);
    for (size_t i = 0; i < items->notes.size / sizeof(ht_note); i++)
        ht_writer_note(writer, (const ht_note *)items->notes.data + i);
    if (items->metrics.size)
        ht_writer_metrics(writer, (const ht_metric *)items->metrics.data,
                          items->metrics.size / sizeof(ht_metric));
    if (items->activities.size)
        ht_writer_activities(writer, (const ht_activity *)items->activities.data,
                             items->activities.size / sizeof(ht_activity));
    ht_writer_periods(writer, (const ht_period *)items->periods.data,
                      items->periods.size / sizeof(ht_period));
}

void ht_output_flush(void) {
    pthread_mutex_lock(&lock);
    batch items = posted;
    posted = (batch){0};
    pthread_mutex_unlock(&lock);
    write_batch(&items);
    if (items.overflowed)
        ht_post_note(HT_NOTE_GAP, NULL, "some ranges came faster than they could be written");
    ht_buffer_free(&items.notes);
    ht_buffer_free(&items.devices);
    ht_buffer_free(&items.metrics);
    ht_buffer_free(&items.activities);
    ht_buffer_free(&items.periods);
    ht_arena_free(&items.strings);
}

void ht_output_close(void) {
    ht_error error;
    // The trace cannot carry this message, so it goes to the user directly.
    if (!ht_writer_close(writer, &error))
        HT_SAY("%s", error.message);
    writer = NULL;
}

void ht_output_switch(const char *parts, ht_error *error) {
    ht_output_flush();
    ht_writer *last = writer;
    ht_error failure;
    if (ht_output_open(parts, error) && !ht_writer_close(last, &failure))
        HT_SAY("%s", failure.message);
    pthread_mutex_lock(&lock);
    ht_map_clear(&seen);
    pthread_mutex_unlock(&lock);
}
