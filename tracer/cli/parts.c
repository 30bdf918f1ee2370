#include "cli/parts.h"

#include "base/text.h"
#include "format/chunk.h"
#include "format/write/writer.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    POLL_MICROSECONDS = 50000,
    PATIENCE_POLLS = 80, // longer than the injected library takes to drain after a signal
};

static int is_part(const struct dirent *file) {
    return fnmatch("*.htrace", file->d_name, 0) == 0;
}

static ht_parts list_parts(const char *directory, ht_arena *arena) {
    ht_parts parts = {.directory = directory};
    struct dirent **files = NULL;
    int count = scandir(directory, &files, is_part, versionsort);
    for (int i = 0; i < count; i++) {
        *HT_PUSH(arena, parts.paths, parts.count) =
            ht_must(ht_arena_printf(arena, "%s/%s", directory, files[i]->d_name));
        free(files[i]);
    }
    free(files);
    return parts;
}

// The process, on this host, that has yet to close the part HOST-PID-START.htrace; or 0.
static long live_writer(const char *path) {
    const char *name = strrchr(path, '/') + 1, *last = strrchr(name, '-');
    const char *dash = last ? memrchr(name, '-', (size_t)(last - name)) : NULL;
    char host[HOST_NAME_MAX + 1] = "", link[64], target[1];
    gethostname(host, HOST_NAME_MAX);
    if (!dash || strlen(host) != (size_t)(dash - name) || strncmp(host, name, strlen(host)) != 0)
        return 0;
    long pid = strtol(dash + 1, NULL, 10);
    snprintf(link, sizeof link, "/proc/%ld/exe", pid); // which a zombie no longer has
    if (readlink(link, target, sizeof target) < 0)
        return 0;
    ht_source source;
    bool closed = ht_source_open(&source, path, NULL) && !source.cut;
    ht_source_close(&source);
    return closed ? 0 : pid;
}

ht_parts ht_parts_collect(const char *directory, ht_arena *arena) {
    ht_parts parts = list_parts(directory, arena);
    int polls = 0;
    for (size_t i = 0; i < parts.count; i++)
        for (; polls < PATIENCE_POLLS && live_writer(parts.paths[i]); polls++)
            usleep(POLL_MICROSECONDS);
    return polls ? list_parts(directory, arena) : parts;
}

void ht_parts_add_problem(ht_parts *parts, char *const *command, const char *problem,
                          ht_arena *arena) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    ht_process process = {.pid = (uint32_t)getpid(),
                          .parent_pid = (uint32_t)getppid(),
                          .rank = -1,
                          .host = host,
                          .command = command[0],
                          .tool_version = HT_VERSION,
                          .start_ns = (uint64_t)time(NULL) * 1000000000};
    const char *path = ht_must(ht_arena_printf(arena, "%s/record.htrace", parts->directory));
    ht_writer *writer = ht_writer_open(path, &process, NULL);
    if (!writer)
        return;
    ht_writer_note(writer, &(ht_note){.kind = HT_NOTE_PROBLEM, .text = problem});
    ht_writer_close(writer, NULL);
    *HT_PUSH(arena, parts->paths, parts->count) = path;
}

void ht_parts_remove(const ht_parts *parts) {
    for (size_t i = 0; i < parts->count; i++) {
        long pid = live_writer(parts->paths[i]);
        if (pid)
            ht_say("process %ld is still running. The trace has its launches so far; it goes on "
                   "recording to %s",
                   pid, parts->paths[i]);
        else
            unlink(parts->paths[i]);
    }
    rmdir(parts->directory);
}
