#include "cli/hangs.h"

#include "base/file.h"
#include "base/settings.h"
#include "base/text.h"
#include "cli/process.h"
#include "format/read/reader.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_EXPLAINED = 8, // the final report has them all
};

static int is_announcement(const struct dirent *file) {
    return fnmatch("*.htrace.*-*" HT_STUCK_ENDING, file->d_name, 0) == 0;
}

// The id of the launch that "CORRELATION-NODE" names, or 0.
static uint32_t find_launch(const char *part, const char *name) {
    char *end;
    uint64_t correlation = strtoull(name, &end, 10);
    uint64_t node = *end ? strtoull(end + 1, NULL, 10) : 0;
    ht_trace *trace = ht_trace_open(&part, 1, NULL);
    uint32_t id = 0;
    for (size_t i = 0; trace && i < trace->launch_count; i++)
        if (trace->launches[i].launch.correlation == correlation &&
            trace->launches[i].launch.graph_node == node)
            id = trace->launches[i].id;
    ht_trace_close(trace);
    return id;
}

static void explain_launch(const ht_hangs *hangs, char *announcement) {
    *strrchr(announcement, '.') = '\0';
    char *name = strrchr(announcement, '.'), id[16];
    *name++ = '\0';
    snprintf(id, sizeof id, "%u", find_launch(announcement, name));
    char *argv[] = {
        (char *)hangs->reporter, "report", announcement, "--launch", id, "--brief", NULL};
    ht_say("a launch has stopped making progress");
    if (strcmp(id, "0") == 0 || !ht_process_run_beside(argv, STDERR_FILENO))
        ht_say("it could not be explained now; its records are in %s", announcement);
}

// Returns how many were new.
static size_t take_announcements(ht_hangs *hangs, bool explain) {
    struct dirent **files = NULL;
    ht_arena arena = {0};
    int count = scandir(hangs->parts, &files, is_announcement, versionsort);
    size_t before = hangs->count;
    for (int i = 0; i < count; i++) {
        char *path = ht_must(ht_arena_printf(&arena, "%s/%s", hangs->parts, files[i]->d_name));
        if (unlink(path) == 0 && explain && hangs->count++ < MOST_EXPLAINED)
            explain_launch(hangs, path);
        free(files[i]);
    }
    free(files);
    ht_arena_free(&arena);
    return hangs->count - before;
}

static void mark_interrupt(const ht_hangs *hangs, bool interrupted) {
    ht_arena arena = {0};
    const char *path = ht_must(ht_arena_printf(&arena, "%s/" HT_INTERRUPT_FILE, hangs->parts));
    if (interrupted)
        ht_file_replace(path, "", 0, NULL);
    else
        unlink(path);
    ht_arena_free(&arena);
}

static void explain_news(ht_hangs *hangs, bool is_running) {
    bool is_first = !hangs->count;
    if (!take_announcements(hangs, true) || !is_first)
        return;
    if (hangs->kills)
        ht_say("the stuck process is killed, as --kill-on-hang asks");
    else if (is_running)
        ht_say("the program is left running. Ending it, with Ctrl-C or Ctrl-\\, writes the trace");
}

void ht_hangs_watch(void *hangs, bool interrupted) {
    if (interrupted)
        mark_interrupt(hangs, true);
    explain_news(hangs, true);
}

void ht_hangs_finish(ht_hangs *hangs, bool explain) {
    if (explain)
        explain_news(hangs, false);
    take_announcements(hangs, false);
    mark_interrupt(hangs, false);
}
