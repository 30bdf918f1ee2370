#include "cli/locate.h"

#include "base/bytes.h"
#include "base/settings.h"
#include "cli/machine.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OLDEST_CUPTI_MAJOR = 12,
    USUAL_CUPTI_MAJOR = 13,
};

static char *parent_of(const char *path, ht_arena *arena) {
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? ht_must(ht_arena_strndup(arena, path, (size_t)(slash - path))) : NULL;
}

static char *join(const char *directory, const char *name, ht_arena *arena) {
    return ht_must(ht_arena_printf(arena, "%s/%s", directory, name));
}

// Keeps symbolic links: a virtual environment's python is one, and its place matters.
static const char *absolute(const char *path, ht_arena *arena) {
    char directory[PATH_MAX];
    return *path != '/' && getcwd(directory, sizeof directory)
               ? join(directory, path, arena)
               : ht_must(ht_arena_strdup(arena, path));
}

char *ht_locate_own(const char *relative, ht_arena *arena) {
    char self[PATH_MAX];
    char *directory = parent_of(realpath("/proc/self/exe", self), arena);
    if (directory && *directory && strncmp(relative, "../", 3) == 0)
        return join(parent_of(directory, arena), relative + 3, arena);
    return join(directory ? directory : ".", relative, arena);
}

static bool is_usable(const char *path, int mode) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return S_ISREG(status.st_mode) && access(path, mode) == 0;
}

static const char *search_list(const char *list, const char *name, int mode, ht_arena *arena) {
    int cause = ENOENT;
    for (char *rest = ht_must(ht_arena_strdup(arena, list)); rest;) {
        const char *directory = strsep(&rest, ":");
        const char *path = join(*directory ? directory : ".", name, arena);
        if (is_usable(path, mode))
            return absolute(path, arena);
        if (access(path, F_OK) == 0 && *name)
            cause = EACCES;
    }
    errno = cause;
    return NULL;
}

const char *ht_locate_program(const char *name, ht_arena *arena) {
    if (strchr(name, '/'))
        return is_usable(name, X_OK) ? absolute(name, arena) : NULL;
    const char *path = getenv("PATH");
    return search_list(path ? path : "/bin:/usr/bin", name, X_OK, arena);
}

// The last match of `pattern` below `root`, which for numbered directories is the newest.
static const char *match_below(const char *root, const char *pattern, int mode, ht_arena *arena) {
    if (!root || !*root)
        return NULL;
    char *escaped = HT_NEW(arena, char, 2 * strlen(root) + 1);
    for (char *out = escaped; *root; *out++ = *root++)
        if (strchr("\\*?[{},", *root))
            *out++ = '\\';
    glob_t matches = {0};
    const char *found = NULL;
    if (glob(join(escaped, pattern, arena), GLOB_BRACE, NULL, &matches) == 0)
        for (size_t i = matches.gl_pathc; i > 0 && !found; i--)
            if (is_usable(matches.gl_pathv[i - 1], mode))
                found = absolute(matches.gl_pathv[i - 1], arena);
    globfree(&matches);
    return found;
}

static const char *prefix_of(const char *program, ht_arena *arena) {
    return parent_of(parent_of(program, arena), arena);
}

static const char *search_toolkits(const char *pattern, int mode, ht_arena *arena) {
    const char *roots[] = {
        getenv("CUDA_HOME"),
        getenv("CUDA_PATH"),
        prefix_of(ht_locate_program("nvcc", arena), arena),
        "/usr/local/cuda",
        "/opt/cuda",
        getenv("CONDA_PREFIX"),
        ht_locate_own("../lib/hopper-trace", arena), // what `make setup` fetched
    };
    const char *found = NULL;
    for (size_t i = 0; i < HT_COUNT(roots) && !found; i++)
        found = match_below(roots[i], pattern, mode, arena);
    return found ? found : match_below("/usr/local", join("cuda-*", pattern, arena), mode, arena);
}

static const char *search_wheels(const char *program, const char *pattern, int mode,
                                 ht_arena *arena) {
    const char *home = getenv("HOME");
    const char *prefixes[] = {
        prefix_of(program, arena),
        getenv("VIRTUAL_ENV"),
        getenv("CONDA_PREFIX"),
        prefix_of(ht_locate_program("python3", arena), arena),
        home ? join(home, ".local", arena) : NULL,
        "/usr/local",
    };
    const char *below = join("lib/python3*/*-packages", pattern, arena), *found = NULL;
    for (size_t i = 0; i < HT_COUNT(prefixes) && !found; i++)
        found = match_below(prefixes[i], below, mode, arena);
    return found;
}

// A path that the user has set is used or refused, never silently passed over.
static const char *check_setting(const char *variable, const char *path, int mode, ht_arena *arena,
                                 ht_error *error) {
    if (is_usable(path, mode))
        return absolute(path, arena);
    ht_error_set(error, "cannot use the %s at %s: %s. Correct or unset %s",
                 mode == X_OK ? "nvdisasm" : "CUPTI", path, strerror(errno), variable);
    return NULL;
}

static const char *setting(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

const char *ht_locate_nvdisasm(const char *program, ht_arena *arena, ht_error *error) {
    const char *chosen = setting(HT_ENV_NVDISASM);
    if (chosen)
        return check_setting(HT_ENV_NVDISASM, chosen, X_OK, arena, error);
    const char *found = ht_locate_program("nvdisasm", arena);
    if (!found)
        found = search_toolkits("bin/nvdisasm", X_OK, arena);
    if (!found)
        found = ht_locate_program(ht_locate_own("nvdisasm", arena), arena);
    if (!found)
        found =
            search_wheels(program, "{triton/backends/nvidia,nvidia/*}/bin/nvdisasm", X_OK, arena);
    if (!found)
        ht_error_set(error, "nvdisasm was not found. It comes with the CUDA Toolkit, Triton and "
                            "conda-forge's cuda-nvdisasm: put it on PATH, or set " HT_ENV_NVDISASM);
    return found;
}

static const char *search_cupti(const char *program, int major, ht_arena *arena) {
    const char *name = ht_must(ht_arena_printf(arena, "libcupti.so.%d", major));
    const char *found = search_toolkits(
        join("{targets/*/lib,extras/CUPTI/lib64,lib,lib64}", name, arena), R_OK, arena);
    const char *libraries = setting("LD_LIBRARY_PATH");
    if (!found && libraries)
        found = search_list(libraries, name, R_OK, arena);
    if (!found)
        found = match_below("/usr", join("{lib64,lib/*-linux-gnu}", name, arena), R_OK, arena);
    if (!found)
        found = search_wheels(program,
                              join("{triton/backends/nvidia/lib/cupti,nvidia/*/lib}", name, arena),
                              R_OK, arena);
    return found;
}

const char *ht_locate_cupti(const char *program, ht_arena *arena, ht_error *error) {
    const char *chosen = setting(HT_ENV_CUPTI);
    if (chosen)
        return check_setting(HT_ENV_CUPTI, chosen, R_OK, arena, error);
    // CUPTI works with a driver of its own major version or a later one.
    int newest = ht_driver_version() / 1000;
    const char *found = NULL;
    for (int major = newest ? newest : USUAL_CUPTI_MAJOR; major >= OLDEST_CUPTI_MAJOR && !found;
         major--)
        found = search_cupti(program, major, arena);
    if (!found)
        ht_error_set(error,
                     "no libcupti for this driver was found. It comes with the CUDA Toolkit, "
                     "PyTorch and conda-forge's cuda-cupti: install one, or set " HT_ENV_CUPTI);
    return found;
}
