#include "format/makers.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

// The first that a file's path or one of its quoted lines matches.
static const struct {
    const char *path, *line;
    ht_language language;
} SIGNS[] = {
    {"*/triton/experimental/gluon/*", NULL, HT_LANGUAGE_GLUON},
    {"*.py", "*warpgroup_mma*", HT_LANGUAGE_GLUON},
    {"*/triton/language/*", NULL, HT_LANGUAGE_TRITON},
    {"*.py", "*tl.dot*", HT_LANGUAGE_TRITON},
    {"*.py", NULL, HT_LANGUAGE_PYTHON},
    {"*cutlass/gemm/collective/*", NULL, HT_LANGUAGE_CUTLASS},
    {"*cutlass/conv/collective/*", NULL, HT_LANGUAGE_CUTLASS},
};

static const char *const CLOSED_LIBRARIES[] = {"libcublas*",   "libcudnn*",    "libcusparse*",
                                               "libcutensor*", "libcusolver*", "libnvinfer*"};

static bool shows(const ht_source_file *file, const char *path, const char *line) {
    if (fnmatch(path, file->path, 0))
        return false;
    for (uint32_t i = 0; line && i < file->line_count; i++)
        if (!fnmatch(line, file->lines[i].text, 0))
            return true;
    return !line;
}

ht_language ht_language_of(const ht_kernel *kernel, const ht_launch *launch) {
    for (size_t i = 0; launch->library && i < HT_COUNT(CLOSED_LIBRARIES); i++)
        if (!fnmatch(CLOSED_LIBRARIES[i], launch->library, 0))
            return HT_LANGUAGE_CLOSED_LIBRARY;
    for (size_t i = 0; i < HT_COUNT(SIGNS); i++)
        for (uint32_t file = 0; file < kernel->file_count; file++)
            if (shows(&kernel->files[file], SIGNS[i].path, SIGNS[i].line))
                return SIGNS[i].language;
    return kernel->file_count ? HT_LANGUAGE_CUDA : HT_LANGUAGE_UNKNOWN;
}

// The driver has no attribute for it. Of the Hopper cards only the H20 is slower, by its published
// 148 TFLOP/s on 78 SMs.
uint32_t ht_device_tensor_rate(const ht_device *device) {
    const char *model = device->name ? strstr(device->name, "H20") : NULL;
    bool is_h20 = model && !isdigit((unsigned char)model[strlen("H20")]);
    return is_h20 ? HT_FULL_TENSOR_RATE / 4 : HT_FULL_TENSOR_RATE;
}
