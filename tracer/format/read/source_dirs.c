#include "format/read/source_dirs.h"

#include <sys/stat.h>

#include "format/read/store.h"
#include "format/sources.h"

bool ht_source_dirs_add(ht_source_dirs *dirs, const char *path, ht_error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return HT_FAIL(error, "--source-dir takes a directory, and \"%s\" is none", path);
    if (dirs->count == HT_MOST_SOURCE_DIRS)
        return HT_FAIL(error, "--source-dir can be given at most %d times", HT_MOST_SOURCE_DIRS);
    dirs->paths[dirs->count++] = path;
    return true;
}

void ht_source_dirs_search(const ht_source_dirs *dirs, ht_trace *trace) {
    ht_map searched = {0};
    for (size_t i = 0; dirs->count && i < trace->launch_count; i++) {
        ht_kernel *kernel = (ht_kernel *)trace->launches[i].kernel; // the reader's own
        if (ht_map_get(&searched, (uintptr_t)kernel))
            continue;
        ht_map_put(&searched, (uintptr_t)kernel, (ht_map_value){0}); // or else it is searched again
        for (size_t dir = 0; dir < dirs->count; dir++)
            ht_sources_find(kernel, dirs->paths[dir], &trace->store->arena);
    }
    ht_map_clear(&searched);
}
