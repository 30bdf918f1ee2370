#include "inject/kernels/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum {
    KEY_DIGITS = 16,
};

static const char SUFFIX[] = ".twin";

typedef struct entry {
    char name[48];
    uint64_t size;
    double used;
} entry;

static void make_directories(const char *directory) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/", directory);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool locate(const ht_cache *cache, uint64_t key, char path[PATH_MAX]) {
    struct stat status;
    return cache->directory && !stat(cache->directory, &status) && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
           snprintf(path, PATH_MAX, "%s/%016llx%s", cache->directory, (unsigned long long)key,
                    SUFFIX) < PATH_MAX;
}

bool ht_cache_read(const ht_cache *cache, uint64_t key, ht_buffer *contents) {
    char path[PATH_MAX];
    if (!locate(cache, key, path) || !ht_file_read(path, contents, NULL))
        return false;
    utimensat(AT_FDCWD, path, NULL, 0);
    return true;
}

// An entry, or the draft of one that a killed process left.
static bool is_ours(const char *name) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
           !strncmp(name + KEY_DIGITS, SUFFIX, strlen(SUFFIX));
}

static int newest_first(const void *left, const void *right) {
    double a = ((const entry *)left)->used, b = ((const entry *)right)->used;
    return (a < b) - (a > b);
}

static void list_entries(DIR *directory, ht_buffer *entries) {
    for (const struct dirent *file; (file = readdir(directory));) {
        entry found;
        struct stat status;
        size_t length = strlen(file->d_name);
        if (!is_ours(file->d_name) || length >= sizeof found.name ||
            fstatat(dirfd(directory), file->d_name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        memcpy(found.name, file->d_name, length + 1);
        found.size = (uint64_t)status.st_size;
        found.used = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec * 1e-9;
        ht_buffer_append(entries, &found, sizeof found);
    }
}

static void trim(const ht_cache *cache) {
    DIR *directory = opendir(cache->directory);
    if (!directory)
        return;
    ht_buffer list = {0};
    list_entries(directory, &list);
    entry *entries = (entry *)list.data;
    size_t count = list.size / sizeof *entries;
    if (count)
        qsort(entries, count, sizeof *entries, newest_first);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += entries[i].size;
        if (total > cache->limit_bytes)
            unlinkat(dirfd(directory), entries[i].name, 0);
    }
    ht_buffer_free(&list);
    closedir(directory);
}

void ht_cache_write(const ht_cache *cache, uint64_t key, const void *bytes, size_t size) {
    if (!cache->directory || size > cache->limit_bytes)
        return;
    make_directories(cache->directory);
    char path[PATH_MAX];
    if (locate(cache, key, path) && ht_file_replace(path, bytes, size, NULL)) {
        chmod(path, 0600);
        trim(cache);
    }
}
