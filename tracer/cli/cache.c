#include "cli/cache.h"

#include "base/settings.h"
#include "cli/output.h"

#include <errno.h>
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
