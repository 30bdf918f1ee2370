#include "cli/cache.h"

#include "cli/output.h"
#include "inject/settings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REMEDY "Set " HT_ENV_CACHE " to a directory of your own; until then each run patches anew"

static const char *make_private(const char *path, ht_arena *arena, ht_error *error) {
    char *partial = ht_must(ht_arena_printf(arena, "%s/", path));
    for (char *slash = partial; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(partial, S_IRWXU);
    }
    char real[PATH_MAX];
    struct stat link, status;
    if (lstat(path, &link) != 0 || !realpath(path, real) || stat(real, &status) != 0 ||
        access(real, W_OK) != 0)
        ht_error_set(error, "cannot keep the cache in %s: %s. " REMEDY, path, strerror(errno));
    else if (!S_ISDIR(status.st_mode) || link.st_uid != geteuid() || status.st_uid != geteuid() ||
             status.st_mode & (S_IWGRP | S_IWOTH))
        ht_error_set(error, "the cache %s is not a directory that only you can change. " REMEDY,
                     path);
    else
        return ht_must(ht_arena_strdup(arena, real));
    return NULL;
}

const char *ht_cache_directory(ht_arena *arena, ht_error *error) {
    const char *chosen = getenv(HT_ENV_CACHE), *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME"), *path = NULL;
    if (chosen && *chosen)
        return make_private(chosen, arena, error);
    if (!(caches && *caches == '/'))
        caches = home && *home == '/' ? ht_arena_printf(arena, "%s/.cache", home) : NULL;
    if (caches)
        path =
            make_private(ht_must(ht_arena_printf(arena, "%s/hopper-trace", caches)), arena, NULL);
    if (path)
        return path;
    path = ht_arena_printf(arena, "%s/hopper-trace-cache-%u", ht_temporary_directory(), geteuid());
    return make_private(ht_must((char *)path), arena, error);
}

typedef struct entry {
    const char *name;
    uint64_t size;
    time_t modified;
} entry;

static int newest_first(const void *left, const void *right) {
    const entry *a = left, *b = right;
    return (a->modified < b->modified) - (a->modified > b->modified);
}

// The user may have named a directory that holds other things too.
static bool is_entry(const char *name) {
    return strspn(name, "0123456789abcdef") >= 16 && strstr(name, ".twin");
}

void ht_cache_trim(const char *directory, uint64_t limit) {
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    ht_arena arena = {0};
    entry *entries = NULL;
    size_t count = 0;
    for (const struct dirent *file; (file = readdir(listing));) {
        struct stat status;
        if (is_entry(file->d_name) &&
            fstatat(dirfd(listing), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            *HT_PUSH(&arena, entries, count) =
                (entry){ht_must(ht_arena_strdup(&arena, file->d_name)), (uint64_t)status.st_size,
                        status.st_mtime};
    }
    if (count)
        qsort(entries, count, sizeof *entries, newest_first);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += entries[i].size;
        if (total > limit)
            unlinkat(dirfd(listing), entries[i].name, 0);
    }
    closedir(listing);
    ht_arena_free(&arena);
}
