// A mock of hopper-trace-patch. Its twins run on the mock GPU, and have one site. It appends a
// line to the file that MOCK_PATCH_LOG names, and waits while that name with ".held" exists.
#include "mock.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "twin/device_buffer.h"
#include "twin/probe_table.h"
#include "twin/twin.h"

static bool has_quirk(const char *name) {
    const char *quirk = getenv("MOCK_QUIRK");
    return quirk && !strcmp(quirk, name);
}

static bool inherited_something(void) {
    for (int fd = 3; fd < 256; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            return true;
    return getenv("CUDA_INJECTION64_PATH") || signal(SIGCHLD, SIG_DFL) != SIG_DFL;
}

// For the runs that set their steps' time: a step is a load, an inner loop and a call.
static void describe_code(ht_kernel *kernel, bool has_mark) {
    static ht_frame frame = {0, 1};
    static ht_work work[] = {{.kind = HT_WORK_INTEGER},
                             {HT_WORK_CALL, .frames = &frame, .frame_count = 1}};
    static ht_listed listing[] = {{.stall = 100}, {.work = 1}};
    static ht_successor next[] = {{0}, {1}, {2}};
    static ht_block blocks[] = {
        {0, 1, 1, 0, 0, 1, 1, 1, next + 1, work, listing},
        {16, 1, 2, 0, 0, 2, 1, 1, next + 1, work, listing},
        {32, 2, 1, 0, 0, 1, 2, 2, next, work, listing},
    };
    static ht_site sites[] = {
        {0, HT_SITE_TMA_LOAD, HT_SITE_PROBED, .sass = "mock", .loop = 1},
        {32, HT_SITE_MARK, HT_SITE_PROBED, .sass = "mock", .loop = 1},
    };
    static ht_loop loops[] = {{0}, {1}};
    static ht_source_file file = {.path = "mock.cu"};
    *kernel = (ht_kernel){kernel->name,     .sites = sites,  .site_count = 1 + has_mark,
                          .files = &file,   .file_count = 1, .blocks = blocks,
                          .block_count = 3, .loops = loops,  .loop_count = 2};
}

static bool write_twin(const char *name, const char *detail, bool has_mark, const ht_buffer *cubin,
                       const char *path) {
    mock_code code = {.hash = ht_hash(cubin->data, cubin->size), .is_twin = true};
    ht_site site = {.kind = HT_SITE_TMA_STORE, .flags = HT_SITE_PROBED, .sass = "mock"};
    ht_twin twin = {
        .kernel = {.name = name, .sites = &site, .site_count = 1},
        .refusal = has_quirk("patcher-refuses") ? "the mock refuses" : NULL,
        .cubin = (uint8_t *)&code,
        .cubin_size = sizeof code,
        .parameters = (ht_parameter[]){{0, 8}, {8, 4}, {16, sizeof(ht_probe_args)}},
        .parameter_count = 3,
        .bindings = &(ht_binding){"variable", offsetof(mock_code, variable), 0, HT_BIND_64},
        .binding_count = 1,
        .constants = &(ht_constant_variable){"constant", 0},
        .constant_count = 1,
        .copies_constants = has_quirk("reads-constants"),
        .probes = &(ht_probe_table){.types = &(ht_record_type){.form = HT_FORM_STAMP,
                                                               .role = HT_RECORD_INSTANT},
                                    .type_count = 1,
                                    .id_bits = 1},
    };
    twin.jitters = strcmp(detail, "jitter") == 0;
    ht_detail_parse(twin.jitters ? "full" : detail, &twin.detail);
    if (twin.detail == HT_DETAIL_OUTLINE && has_quirk("no-outlines"))
        twin.refusal = "the mock has no outline";
    if (has_mark && has_quirk("no-marks"))
        twin.refusal = "the mock has no marks";
    if (getenv("MOCK_STEP_CYCLES"))
        describe_code(&twin.kernel, has_mark);
    ht_buffer encoded = {0};
    ht_twin_encode(&twin, &encoded);
    bool written = ht_file_replace(path, encoded.data, encoded.size, NULL);
    ht_buffer_free(&encoded);
    return written;
}

static bool is_held(const char *log_path) {
    char path[4096];
    snprintf(path, sizeof path, "%s.held", log_path);
    return !access(path, F_OK);
}

int main(int argc, char **argv) {
    bool has_mark = argc == 11 && !strcmp(argv[7], "--mark") && !strcmp(argv[8], "32");
    if ((argc != 9 && !has_mark) || inherited_something() || has_quirk("patcher-fails")) {
        fputs("the mock fails\nsecond line\n", stderr);
        return 1;
    }
    if (has_quirk("patcher-crashes"))
        raise(SIGKILL);
    const char *log_path = getenv("MOCK_PATCH_LOG");
    while (log_path && is_held(log_path))
        usleep(1000);
    FILE *log = log_path ? fopen(log_path, "a") : NULL;
    if (log) {
        fprintf(log, "%s\n", argv[6]);
        fclose(log);
    }
    ht_buffer cubin = {0};
    bool ok = ht_file_read(argv[argc - 2], &cubin, NULL) &&
              write_twin(argv[6], argv[4], has_mark, &cubin, argv[argc - 1]);
    ht_buffer_free(&cubin);
    return !ok;
}
