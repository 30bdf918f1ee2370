// patch-file CUBIN DETAIL...: patches each pipeline kernel of a cubin, taking the details in turn.
// Prints those that are refused, and exits 1 if there are any.
#include <stdio.h>

#include "base/file.h"
#include "cubin/scan.h"
#include "patch/patch.h"

static bool patch(const ht_buffer *cubin, const char *name, const char *detail) {
    ht_patch_options options = {.nvdisasm = HT_NVDISASM};
    ht_patch_detail_parse(detail, &options);
    ht_arena arena = {0};
    ht_twin twin;
    ht_error error;
    bool ran = ht_patch_kernel(cubin->data, cubin->size, name, &options, &arena, &twin, &error);
    const char *problem = ran ? twin.refusal : error.message;
    printf("%s, %s detail: %s\n", name, detail, problem ? problem : "patched");
    ht_arena_free(&arena);
    return !problem;
}

int main(int count, char **words) {
    ht_arena arena = {0};
    ht_buffer cubin = {0};
    ht_error error = {"usage: patch-file CUBIN DETAIL..."};
    ht_scan scan = {0};
    bool ok = count > 2 && ht_file_read(words[1], &cubin, &error) &&
              ht_cubin_scan(cubin.data, cubin.size, &arena, &scan, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    for (size_t i = 0; i < scan.kernel_count; i++)
        if (scan.kernels[i].has_pipeline)
            ok &= patch(&cubin, scan.kernels[i].name, words[2 + i % (size_t)(count - 2)]);
    ht_buffer_free(&cubin);
    ht_arena_free(&arena);
    return !ok;
}
