// hopper-trace-patch: patches one kernel for the injected library, in a process of its own so that
// nothing that goes wrong here can reach the user's program.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "patch/patch.h"

typedef struct request {
    ht_patch_options options;
    const char *kernel, *input, *output;
} request;

static bool parse(int count, char **words, request *wanted) {
    ht_marks *marks = &wanted->options.marks;
    int at = 1;
    for (; at + 1 < count && strncmp(words[at], "--", 2) == 0; at += 2) {
        if (strcmp(words[at], "--nvdisasm") == 0)
            wanted->options.nvdisasm = words[at + 1];
        else if (strcmp(words[at], "--kernel") == 0)
            wanted->kernel = words[at + 1];
        else if (strcmp(words[at], "--mark") == 0 && marks->count < HT_MOST_MARKS)
            marks->offsets[marks->count++] = (uint32_t)strtoul(words[at + 1], NULL, 0);
        else if (strcmp(words[at], "--detail") != 0 ||
                 !ht_patch_detail_parse(words[at + 1], &wanted->options))
            return false;
    }
    if (count - at != 2 || !wanted->kernel)
        return false;
    wanted->input = words[at];
    wanted->output = words[at + 1];
    return true;
}

static bool serve(const request *wanted, ht_error *error) {
    ht_arena arena = {0};
    ht_buffer cubin = {0}, encoded = {0};
    ht_twin twin;
    bool ok = ht_file_read(wanted->input, &cubin, error) &&
              ht_patch_kernel(cubin.data, cubin.size, wanted->kernel, &wanted->options, &arena,
                              &twin, error);
    if (ok) {
        ht_twin_encode(&twin, &encoded);
        ok = encoded.failed ? HT_FAIL(error, "out of memory")
                            : ht_file_replace(wanted->output, encoded.data, encoded.size, error);
    }
    ht_buffer_free(&encoded);
    ht_buffer_free(&cubin);
    ht_arena_free(&arena);
    return ok;
}

int main(int count, char **words) {
    request wanted = {.options = {.nvdisasm = "nvdisasm"}};
    if (!parse(count, words, &wanted)) {
        fputs("usage: hopper-trace-patch [--nvdisasm PATH] [--detail outline|pipeline|full|jitter] "
              "[--mark OFFSET]... --kernel SYMBOL "
              "CUBIN OUTPUT\nhopper-trace runs this itself; to look at a patch, use "
              "`hopper-trace inspect`.\n",
              stderr);
        return 2;
    }
    ht_error error;
    if (serve(&wanted, &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
