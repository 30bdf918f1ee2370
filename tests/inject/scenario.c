#include "scenario.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"

static ht_arena arena;
static char *directory;
static outcome last;

const mock_code *scenario_code(int variant) {
    static ht_buffer cubins[3];
    static mock_code codes[3];
    ht_buffer *cubin = &cubins[variant];
    if (!cubin->size)
        REQUIRE(ht_file_read(ht_arena_printf(&arena, "%s/%d.cubin", MOCK_DIRECTORY, variant), cubin,
                             NULL));
    codes[variant] = (mock_code){
        .hash = ht_hash(cubin->data, cubin->size), .cubin = cubin->data, .size = cubin->size};
    return &codes[variant];
}

CUmodule scenario_module(int variant) {
    CUmodule module;
    CALL(cuModuleLoadData(&module, scenario_code(variant)));
    return module;
}

CUfunction scenario_function(CUmodule module, const char *name) {
    CUfunction function;
    CALL(cuModuleGetFunction(&function, module, name));
    return function;
}

CUstream scenario_stream(void) {
    CUstream stream;
    CALL(cuStreamCreate(&stream, 0));
    return stream;
}

void scenario_launch(CUfunction function, mock_job *job, int steps, CUstream stream) {
    CALL(cuLaunchKernel(function, CTAS, 1, 1, 32 * WARPS, 1, 1, 0, stream, (void *[]){&job, &steps},
                        NULL));
}

void scenario_hold_patcher(bool held) {
    char path[4096];
    snprintf(path, sizeof path, "%s.held", getenv("MOCK_PATCH_LOG"));
    CALL(held ? close(open(path, O_WRONLY | O_CREAT, 0600)) : unlink(path));
}

void scenario_repeat(int count) {
    mock_job job = {.module = scenario_module(2)};
    for (int i = 0; i < count; i++)
        scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    CALL(cuCtxSynchronize());
    REQUIRE(job.runs == count);
}

void scenario_typical(void) {
    mock_job job = {.module = scenario_module(1)};
    for (int i = 0; i < 30; i++)
        scenario_launch(scenario_function(job.module, "first"), &job, STEPS, NULL);
    scenario_launch(scenario_function(job.module, "second"), &job, STEPS, NULL);
    scenario_launch(scenario_function(job.module, "plain"), &job, STEPS, NULL);
    CALL(cuCtxSynchronize());
    REQUIRE(job.runs == 32);
}

static char *inside(const char *name) {
    return ht_arena_printf(&arena, "%s/%s", directory, name);
}

const char *scenario_cache(void) {
    return inside("cache");
}

static void be_the_program(void (*program)(void), const char *parts, const char *log,
                           const char *const *variables) {
    setenv("CUDA_INJECTION64_PATH", INJECTED_LIBRARY, 1);
    setenv("NVTX_INJECTION64_PATH", INJECTED_LIBRARY, 1);
    setenv(HT_ENV_PARTS, parts, 1);
    setenv(HT_ENV_PATCHER, MOCK_PATCHER, 1);
    setenv(HT_ENV_NVDISASM, MOCK_PATCHER, 1);
    setenv(HT_ENV_CUPTI, MOCK_DRIVER, 1);
    setenv(HT_ENV_CACHE, scenario_cache(), 1);
    setenv(HT_ENV_BUFFER, "1000000", 1); // so that no launch is left out for want of room
    setenv(HT_ENV_METRICS, "off", 1);
    setenv(HT_ENV_DETAIL, "pipeline", 1); // with no outlines beside it
    setenv("MOCK_PATCH_LOG", log, 1);
    for (; *variables; variables++)
        putenv((char *)*variables);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    CALL(cuInit(0));
    program();
    exit(0);
}

static int count_lines(const char *path) {
    ht_buffer text = {0};
    int count = 0;
    ht_file_read(path, &text, NULL);
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\n';
    ht_buffer_free(&text);
    return count;
}

static void forget_outcome(void) {
    if (last.trace)
        ht_trace_close(last.trace);
    last = (outcome){0};
}

const outcome *scenario_run_to_any_end(void (*program)(void), const char *const *variables) {
    forget_outcome();
    char *parts = mkdtemp(inside("parts-XXXXXX"));
    assert_non_null(parts);
    const char *log = ht_arena_printf(&arena, "%s/log", parts);
    fflush(NULL);
    pid_t child = fork();
    if (!child)
        be_the_program(program, parts, log, variables);
    alarm(60);
    assert_int_equal(waitpid(child, &last.status, 0), child);
    alarm(0);
    last.patches = count_lines(log);
    glob_t found;
    assert_int_equal(glob(ht_arena_printf(&arena, "%s/*.htrace", parts), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    ht_error error = {""};
    last.trace = ht_trace_open((const char *const *)found.gl_pathv, 1, &error);
    globfree(&found);
    assert_string_equal(error.message, "");
    assert_true(ht_trace_activities(last.trace, last.trace->parts, &last.activities,
                                    &last.activity_count, &error));
    return &last;
}

const outcome *scenario_check_normal(const outcome *result) {
    assert_int_equal(result->status, 0);
    assert_true(result->trace->complete);
    return result;
}

int scenario_set_up(void **state) {
    (void)state;
    directory = mkdtemp(ht_arena_printf(&arena, "%s/run-XXXXXX", MOCK_DIRECTORY));
    return !directory;
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

int scenario_tear_down(void **state) {
    (void)state;
    forget_outcome();
    int result = nftw(directory, remove_file, 8, FTW_DEPTH | FTW_PHYS);
    ht_arena_free(&arena);
    return result;
}

const char *traced(const outcome *result, const char *kernel) {
    const char *list = "";
    for (size_t i = 0; i < result->trace->launch_count; i++) {
        const ht_traced_launch *launch = &result->trace->launches[i];
        if (!strcmp(launch->kernel->name, kernel))
            list = ht_arena_printf(&arena, "%s%s%d", list, *list ? " " : "",
                                   (int)launch->launch.ordinal);
    }
    return list;
}

int notes(const outcome *result, ht_note_kind kind, const char *words) {
    const ht_part *part = result->trace->parts;
    int count = 0;
    for (size_t i = 0; i < part->note_count; i++)
        count += part->notes[i].kind == kind && strstr(part->notes[i].text, words);
    return count;
}

const ht_shape *shape_of(const outcome *result, const char *kernel, uint32_t steps) {
    const ht_part *part = result->trace->parts;
    for (const ht_shape *shape = part->shapes; shape < part->shapes + part->shape_count; shape++)
        if (!strcmp(shape->name, kernel) && shape->integer_count && shape->integers->value == steps)
            return shape;
    fail_msg("%s has no shape of %u steps", kernel, steps);
    abort();
}
