#include "cli/locate.h"

#include "base/bytes.h"
#include "base/settings.h"
#include "cli/machine.h"
#include "cli/nvdisasm.h"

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

const char *ht_locate_tracer(ht_arena *arena) {
    const char *usual = ht_locate_own("../lib/libhopper-trace-inject.so", arena);
    const char *in_wheel = ht_locate_own("../libexec/libhopper-trace-inject.so", arena);
    return access(in_wheel, F_OK) == 0 ? in_wheel : usual;
}

static bool is_usable(const char *path, int mode) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return S_ISREG(status.st_mode) && access(path, mode) == 0;
}

// Usable files, in the order of preference.
typedef struct search {
    int mode; // for access
    ht_arena *arena;
    const char **found;
    size_t count;
} search;

static void consider(search *self, const char *path) {
    if (is_usable(path, self->mode))
        *HT_PUSH(self->arena, self->found, self->count) = absolute(path, self->arena);
}

// Returns why there is nothing, if there is nothing.
static int search_list(search *self, const char *list, const char *name) {
    int cause = ENOENT;
    for (char *rest = ht_must(ht_arena_strdup(self->arena, list)); rest;) {
        const char *directory = strsep(&rest, ":");
        const char *path = join(*directory ? directory : ".", name, self->arena);
        consider(self, path);
        if (access(path, F_OK) == 0 && *name)
            cause = EACCES;
    }
    return cause;
}

static int search_path(search *self, const char *name) {
    const char *path = getenv("PATH");
    return search_list(self, path ? path : "/bin:/usr/bin", name);
}

const char *ht_locate_program(const char *name, ht_arena *arena) {
    if (strchr(name, '/'))
        return is_usable(name, X_OK) ? absolute(name, arena) : NULL;
    search programs = {.mode = X_OK, .arena = arena};
    errno = search_path(&programs, name);
    return programs.count ? programs.found[0] : NULL;
}

// The last match comes first, which for numbered directories is the newest.
static void search_below(search *self, const char *root, const char *pattern) {
    if (!root || !*root)
        return;
    char *escaped = HT_NEW(self->arena, char, 2 * strlen(root) + 1);
    for (char *out = escaped; *root; *out++ = *root++)
        if (strchr("\\*?[{},", *root))
            *out++ = '\\';
    glob_t matches = {0};
    if (glob(join(escaped, pattern, self->arena), GLOB_BRACE, NULL, &matches) == 0)
        for (size_t i = matches.gl_pathc; i > 0; i--)
            consider(self, matches.gl_pathv[i - 1]);
    globfree(&matches);
}

static const char *prefix_of(const char *program, ht_arena *arena) {
    return parent_of(parent_of(program, arena), arena);
}

static void search_toolkits(search *self, const char *pattern) {
    ht_arena *arena = self->arena;
    const char *roots[] = {
        getenv("CUDA_HOME"),
        getenv("CUDA_PATH"),
        prefix_of(ht_locate_program("nvcc", arena), arena),
        "/usr/local/cuda",
        "/opt/cuda",
        getenv("CONDA_PREFIX"),
        ht_locate_own("../lib/hopper-trace", arena), // what `make setup` fetched
    };
    for (size_t i = 0; i < HT_COUNT(roots); i++)
        search_below(self, roots[i], pattern);
    search_below(self, "/usr/local", join("cuda-*", pattern, arena));
}

static void search_wheels(search *self, const char *program, const char *pattern) {
    ht_arena *arena = self->arena;
    const char *home = getenv("HOME");
    const char *prefixes[] = {
        prefix_of(program, arena),
        prefix_of(ht_locate_own("hopper-trace", arena), arena), // where pip put our own wheel
        getenv("VIRTUAL_ENV"),
        getenv("CONDA_PREFIX"),
        prefix_of(ht_locate_program("python3", arena), arena),
        home ? join(home, ".local", arena) : NULL,
        "/usr/local",
    };
    for (size_t i = 0; i < HT_COUNT(prefixes); i++)
        search_below(self, prefixes[i], join("lib/python3*/*-packages", pattern, arena));
    const char *list = getenv("PYTHONPATH");
    for (char *rest = list ? ht_must(ht_arena_strdup(arena, list)) : NULL; rest;)
        search_below(self, strsep(&rest, ":"), pattern);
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
    search copies = {.mode = X_OK, .arena = arena};
    search_path(&copies, "nvdisasm");
    search_toolkits(&copies, "bin/nvdisasm");
    consider(&copies, ht_locate_own("nvdisasm", arena));
    search_wheels(&copies, program, "{triton/backends/nvidia,nvidia/*}/bin/nvdisasm");
    // The newest reads every cubin that the others do.
    const char *found = NULL;
    int newest = -1;
    for (size_t i = 0; i < copies.count; i++) {
        int release = ht_nvdisasm_release(copies.found[i]);
        found = release > newest ? copies.found[i] : found;
        newest = HT_MAX(newest, release);
    }
    if (!found)
        ht_error_set(error, "nvdisasm was not found. It comes with the CUDA Toolkit, Triton and "
                            "conda-forge's cuda-nvdisasm: put it on PATH, or set " HT_ENV_NVDISASM);
    return found;
}

static const char *search_cupti(const char *program, int major, ht_arena *arena) {
    const char *name = ht_must(ht_arena_printf(arena, "libcupti.so.%d", major));
    const char *libraries = setting("LD_LIBRARY_PATH");
    search copies = {.mode = R_OK, .arena = arena};
    search_toolkits(&copies, join("{targets/*/lib,extras/CUPTI/lib64,lib,lib64}", name, arena));
    if (libraries)
        search_list(&copies, libraries, name);
    search_below(&copies, "/usr", join("{lib64,lib/*-linux-gnu}", name, arena));
    search_wheels(&copies, program,
                  join("{triton/backends/nvidia/lib/cupti,nvidia/*/lib}", name, arena));
    return copies.count ? copies.found[0] : NULL;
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
