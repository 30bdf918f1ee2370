#include "cli/output.h"

#include "base/file.h"
#include "base/text.h"
#include "command/own_files.h"
#include "format/read/reader.h"
#include "format/write/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define EXTENSION ".htrace"

const char *ht_temporary_directory(void) {
    const char *path = getenv("TMPDIR");
    return path && *path == '/' && access(path, W_OK | X_OK) == 0 ? path : "/tmp";
}

// `*at` is just past a %, and is moved past the code.
static const char *expand_code(const char **at, pid_t pid, ht_arena *arena, ht_error *error) {
    char code = *(*at)++;
    const char *close = code == 'q' && **at == '{' ? strchr(*at, '}') : NULL;
    if (code == '%')
        return "%";
    if (code == 'p')
        return ht_must(ht_arena_printf(arena, "%d", (int)pid));
    if (code == 'h') {
        char *host = HT_NEW(arena, char, HOST_NAME_MAX + 1);
        return gethostname(host, HOST_NAME_MAX) == 0 ? host : "localhost";
    }
    if (!close) {
        ht_error_set(error, "a %% in the output's name must begin %%p, %%h, %%q{VAR} or %%%%");
        return NULL;
    }
    const char *name = ht_must(ht_arena_strndup(arena, *at + 1, (size_t)(close - *at - 1)));
    const char *value = getenv(name);
    *at = close + 1;
    if (!value)
        ht_error_set(error, "the output's name uses the variable %s, which is not set", name);
    return value;
}

const char *ht_output_expand(const char *pattern, pid_t pid, ht_arena *arena, ht_error *error) {
    const char *path = "";
    for (const char *percent; (percent = strchr(pattern, '%'));) {
        const char *rest = percent + 1, *value = expand_code(&rest, pid, arena, error);
        if (!value)
            return NULL;
        path = ht_must(
            ht_arena_printf(arena, "%s%.*s%s", path, (int)(percent - pattern), pattern, value));
        pattern = rest;
    }
    if (*path || *pattern)
        return ht_must(ht_arena_printf(arena, "%s%s", path, pattern));
    ht_error_set(error, "the output's name is empty");
    return NULL;
}

// `path` with `ending` in place of ".htrace".
static const char *sibling(const char *path, const char *ending, ht_arena *arena) {
    size_t length = strlen(path), extension = strlen(EXTENSION);
    if (length > extension && strcasecmp(path + length - extension, EXTENSION) == 0)
        length -= extension;
    return ht_must(ht_arena_printf(arena, "%.*s%s", (int)length, path, ending));
}

static char *directory_of(const char *path, ht_arena *arena) {
    return dirname(ht_must(ht_arena_strdup(arena, path)));
}

static char *name_of(const char *path, ht_arena *arena) {
    return basename(ht_must(ht_arena_strdup(arena, path)));
}

// Under a launcher that starts one hopper-trace for each rank, each needs a name of its own.
static const char *default_name(const char *program, ht_arena *arena) {
    static const char *const launchers[][2] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"RANK", "WORLD_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    const char *name = name_of(program, arena);
    for (size_t i = 0; i < HT_COUNT(launchers); i++) {
        const char *rank = getenv(launchers[i][0]), *size = getenv(launchers[i][1]);
        if (rank && size && strtol(size, NULL, 10) > 1)
            return ht_must(
                ht_arena_printf(arena, "%s.rank%ld" EXTENSION, name, strtol(rank, NULL, 10)));
    }
    return ht_must(ht_arena_printf(arena, "%s" EXTENSION, name));
}

static const char *chosen_path(const ht_output *output, pid_t pid, ht_arena *arena) {
    return output->by_default
               ? output->pattern
               : ht_must((char *)ht_output_expand(output->pattern, pid, arena, NULL));
}

static const char *make_directory(const char *parent, const char *stem, ht_arena *arena) {
    char real[PATH_MAX];
    return realpath(parent, real)
               ? mkdtemp(ht_must(ht_arena_printf(arena, "%s/%s-XXXXXX", real, stem)))
               : NULL;
}

// Why the trace cannot be written at `path`, or NULL.
static const char *find_obstacle(ht_output *output, const char *path, const char *program) {
    if (path[strlen(path) - 1] == '/')
        return strerror(EISDIR);
    if (stat(path, &output->before) != 0)
        return errno == ENOENT ? NULL : strerror(errno);
    if (S_ISDIR(output->before.st_mode))
        return strerror(EISDIR);
    if (ht_file_is_same(program, path))
        return "It is the program itself";
    return access(path, W_OK) == 0 ? NULL : strerror(errno);
}

bool ht_output_prepare(ht_output *output, const char *pattern, const char *program,
                       ht_arena *arena) {
    *output = (ht_output){.pattern = pattern ? pattern : default_name(program, arena),
                          .by_default = !pattern};
    const char *path = chosen_path(output, getpid(), arena);
    const char *obstacle = find_obstacle(output, path, program);
    if (!obstacle) {
        // Beside the trace, there is room for it, and processes on other hosts can reach it.
        bool is_device = output->before.st_mode && !S_ISREG(output->before.st_mode);
        output->parts =
            make_directory(is_device ? ht_temporary_directory() : directory_of(path, arena),
                           "hopper-trace-parts", arena);
        if (output->parts)
            return true;
        obstacle = strerror(errno);
    }
    output->fallback = make_directory(ht_temporary_directory(), "hopper-trace", arena);
    output->parts = output->fallback ? make_directory(output->fallback, "parts", arena) : NULL;
    if (output->parts)
        ht_say("cannot write %s: %s. The trace goes to %s instead; choose a place with -o", path,
               obstacle, output->fallback);
    else
        ht_say("cannot write %s: %s. The program runs untraced; choose a place with -o", path,
               obstacle);
    return output->parts != NULL;
}

static bool may_replace(const char *path) {
    ht_file_kind kind = ht_file_kind_of(path);
    return kind == HT_FILE_NOTHING_TO_LOSE || kind == HT_FILE_TRACE;
}

static bool has_launches(const char *path) {
    ht_trace *trace = ht_file_kind_of(path) == HT_FILE_TRACE ? ht_trace_open(&path, 1, NULL) : NULL;
    bool has = trace && trace->launch_count;
    ht_trace_close(trace);
    return has;
}

static const char *unused_name(const char *path, pid_t pid, ht_arena *arena) {
    const char *ending = ht_must(ht_arena_printf(arena, ".%d" EXTENSION, (int)pid));
    do
        path = sibling(path, ending, arena);
    while (access(path, F_OK) == 0);
    return path;
}

// Keeps a recording from destroying the user's file, or a trace that they are likely to want.
static const char *make_room(const ht_output *output, const char *path, pid_t pid, bool is_empty,
                             ht_arena *arena) {
    struct stat now;
    const struct stat *before = &output->before;
    if (stat(path, &now) != 0 || !S_ISREG(now.st_mode))
        return path;
    const char *other = unused_name(path, pid, arena);
    if (now.st_ino != before->st_ino || now.st_mtime != before->st_mtime) {
        ht_say("%s was written by something else during this run, so the trace is %s", path, other);
        return other;
    }
    if (!may_replace(path)) {
        ht_say("%s is not a trace, so it is left alone and the trace is %s", path, other);
        return other;
    }
    bool is_good = has_launches(path);
    if (is_empty && is_good) {
        const char *untraced = sibling(path, ".untraced" EXTENSION, arena);
        other = may_replace(untraced) && !has_launches(untraced) ? untraced : other;
        ht_say("%s is kept from an earlier run; this run's timeline is in %s", path, other);
        return other;
    }
    const char *old = ht_must(ht_arena_printf(arena, "%s.old", path));
    if (output->by_default && may_replace(old) && (is_good || !has_launches(old)))
        rename(path, old);
    return path;
}

const char *ht_output_page(const char *trace, ht_arena *arena) {
    const char *page = sibling(trace, ".html", arena);
    ht_file_kind kind = ht_file_kind_of(page);
    return kind == HT_FILE_NOTHING_TO_LOSE || kind == HT_FILE_OUTPUT
               ? page
               : sibling(trace, EXTENSION ".html", arena);
}

const char *ht_output_join(const ht_output *output, pid_t pid, const char *const *parts,
                           size_t count, bool is_empty, ht_arena *arena) {
    const char *path = chosen_path(output, pid, arena);
    if (output->fallback)
        path = ht_must(ht_arena_printf(arena, "%s/%.200s", output->fallback,
                                       sibling(name_of(path, arena), EXTENSION, arena)));
    // Recordings that end together take turns, where the file system allows it.
    int directory = open(directory_of(path, arena), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0)
        flock(directory, LOCK_EX);
    path = make_room(output, path, pid, is_empty, arena);
    ht_error error;
    bool ok = ht_trace_join(parts, count, path, &error);
    if (directory >= 0)
        close(directory);
    if (!ok)
        ht_say("%s. The recording is kept in %s; `hopper-trace report` opens the files there",
               error.message, output->parts);
    return ok ? path : NULL;
}
