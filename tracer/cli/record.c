// `hopper-trace record`. The user's program comes first: whatever is wrong with tracing, it runs
// if it can, with its own input and output, and its status is ours.
#include "base/file.h"
#include "base/settings.h"
#include "base/text.h"
#include "cli/cache.h"
#include "cli/commands.h"
#include "cli/explain.h"
#include "cli/hangs.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/parts.h"
#include "cli/process.h"
#include "cli/record_options.h"
#include "cli/usage.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    // As a shell has them.
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

enum {
    LARGE_TRACE_BYTES = 20000000, // its reports take seconds
};

typedef struct recording {
    ht_arena arena;
    ht_record_options options;
    const char *program, *library, *patcher, *nvdisasm, *cupti, *cache;
    ht_error no_nvdisasm, no_cupti, no_cache;
    ht_output output;
    ht_hangs hangs;
} recording;

static int cannot_run(const char *name, int cause) {
    const char *hint = "";
    if (fnmatch("*.htrace", name, 0) == 0)
        hint = ". To read a trace, use `hopper-trace report`";
    else if (cause == ENOENT && !strchr(name, '/'))
        hint = access(name, F_OK) == 0 ? ". For the one in this directory, put ./ in front"
                                       : " on PATH. `hopper-trace --help` lists the subcommands";
    ht_say("cannot run %s: %s%s", name, strerror(cause), hint);
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

// The variable that shows another profiler to be attached, or NULL.
static const char *other_profiler(void) {
    static const char *const signs[] = {"NSYS_PROFILING_SESSION_ID",
                                        "NV_NSIGHT_INJECTION_PORT_BASE",
                                        "NV_COMPUTE_PROFILER_PERFWORKS_DIR"};
    for (size_t i = 0; i < HT_COUNT(signs); i++)
        if (getenv(signs[i]))
            return signs[i];
    const char *injected = getenv("CUDA_INJECTION64_PATH");
    return injected && *injected && !strstr(injected, "libhopper-trace") ? "CUDA_INJECTION64_PATH"
                                                                         : NULL;
}

// These attach to CUDA themselves, and refuse to start if something else has.
static bool is_cuda_tool(const char *program) {
    static const char *const tools[] = {"ncu", "nsys", "compute-sanitizer", "cuda-gdb"};
    for (size_t i = 0; i < HT_COUNT(tools); i++)
        if (strcmp(basename(program), tools[i]) == 0)
            return true;
    return false;
}

// Says why, if the program has to run untraced.
static bool prepare(recording *self) {
    ht_arena *arena = &self->arena;
    const char *sign = other_profiler();
    if (sign) {
        ht_say("another profiler is attached (%s is set), and CUDA takes one at a time. The "
               "program runs untraced",
               sign);
        return false;
    }
    if (is_cuda_tool(self->program)) {
        ht_say("%s attaches to CUDA itself, and CUDA takes one tool at a time. It runs untraced",
               basename(self->program));
        return false;
    }
    self->library = ht_locate_tracer(arena);
    self->patcher = ht_locate_own(HT_PATCHER, arena);
    const char *missing = access(self->library, R_OK) != 0   ? self->library
                          : access(self->patcher, X_OK) != 0 ? self->patcher
                                                             : NULL;
    if (missing) {
        ht_say("%s is missing, so the program runs untraced. Build hopper-trace where the CUDA "
               "and CUPTI headers are installed",
               missing);
        return false;
    }
    if (!ht_output_prepare(&self->output, self->options.output, self->program, arena))
        return false;
    self->cupti = ht_locate_cupti(self->program, arena, &self->no_cupti);
    self->nvdisasm = ht_locate_nvdisasm(self->program, arena, &self->no_nvdisasm);
    if (!self->nvdisasm)
        ht_say("no kernel can be traced: %s", self->no_nvdisasm.message);
    self->cache = ht_cache_directory(arena, &self->no_cache);
    if (!self->cache)
        ht_say("%s", self->no_cache.message);
    return true;
}

static char **child_environment(recording *self) {
    const ht_record_options *options = &self->options;
    const char *settings[][2] = {
        {"CUDA_INJECTION64_PATH", self->library},
        {"NVTX_INJECTION64_PATH", self->library},
        {HT_ENV_PARTS, self->output.parts},
        {HT_ENV_PATCHER, self->patcher},
        {HT_ENV_NVDISASM, self->nvdisasm},
        {HT_ENV_CUPTI, self->cupti},
        {HT_ENV_CACHE, self->cache},
        {HT_ENV_PROGRESS, isatty(STDERR_FILENO) ? "1" : NULL},
        {HT_ENV_KERNEL, options->kernel},
        {HT_ENV_LAUNCH_SKIP, options->launch_skip},
        {HT_ENV_LAUNCH_COUNT, options->launch_count},
        {HT_ENV_LAUNCH_EVERY, options->launch_every},
        {HT_ENV_NVTX, options->nvtx},
        {HT_ENV_FROM_START, options->from_start},
        {HT_ENV_SMS, options->sms},
        {HT_ENV_BUFFER, options->buffer},
        {HT_ENV_DETAIL, options->detail},
        {HT_ENV_JITTER, options->jitter},
        {HT_ENV_METRICS, options->metrics},
        {HT_ENV_TIMELINE, options->timeline},
        {HT_ENV_NO_ORIGINS, options->no_origins},
        {HT_ENV_HANG_TIMEOUT, options->hang_timeout},
        {HT_ENV_KILL_ON_HANG, options->kill_on_hang},
    };
    char **environment = HT_NEW(&self->arena, char *, HT_COUNT(settings) + 1);
    for (size_t i = 0; i < HT_COUNT(settings); i++) {
        const char *name = settings[i][0], *value = settings[i][1];
        environment[i] = ht_must(value ? ht_arena_printf(&self->arena, "%s=%s", name, value)
                                       : ht_arena_strdup(&self->arena, name));
    }
    return environment;
}

// A kernel that is not patched still has its counters, or if it was named, its occupancy.
static bool has_unpatched_results(const ht_trace *trace, const char *pattern, ht_arena *arena) {
    regex_t named;
    bool any = false;
    if (pattern)
        ht_kernel_pattern("record", pattern, &named);
    for (const ht_part *part = trace->parts; part < trace->parts + trace->part_count; part++)
        for (const ht_shape *shape = part->shapes; shape < part->shapes + part->shape_count;
             shape++)
            any = any || shape->metric_count ||
                  (pattern && !(shape->flags & HT_SHAPE_HAS_PIPELINE) &&
                   ht_kernel_matches(&named, shape->name, arena));
    if (pattern)
        regfree(&named);
    return any;
}

// If no launch was traced, says why, sees to it that the trace says so too, and returns false.
static bool check_for_launches(recording *self, ht_parts *parts) {
    ht_trace *trace = ht_trace_open(parts->paths, parts->count, NULL);
    bool empty = trace && !trace->launch_count &&
                 !has_unpatched_results(trace, self->options.kernel, &self->arena);
    if (empty) {
        const char *problem = ht_explain_noted(trace);
        if (!problem) {
            problem = !self->nvdisasm
                          ? self->no_nvdisasm.message
                          : ht_explain_emptiness(trace, &self->options,
                                                 self->cupti ? NULL : self->no_cupti.message,
                                                 &self->arena);
            ht_parts_add_problem(parts, self->options.command, problem, &self->arena);
        }
        if (self->nvdisasm) // or else that was said at the start
            ht_say("nothing was traced: %s", problem);
    }
    ht_trace_close(trace);
    return !empty;
}

static bool run_reporter(char *const *argv) {
    int status = ht_process_run(argv, STDERR_FILENO);
    if (status < 0)
        ht_say("cannot run %s: %s", argv[0], strerror(errno));
    else if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE)
        ht_say("the report was stopped: %s", strsignal(WTERMSIG(status)));
    return status == 0;
}

static bool run_reports(char *trace, char *page, bool with_text, ht_arena *arena) {
    struct stat status;
    if (stat(trace, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (status.st_size > LARGE_TRACE_BYTES)
        ht_say("analysing %s (%lld MB); Ctrl-C skips this", trace,
               (long long)status.st_size / 1000000);
    char *reporter = ht_locate_own("hopper-trace-report", arena);
    return (!with_text || run_reporter((char *[]){reporter, "report", trace, "--brief", NULL})) &&
           run_reporter(
               (char *[]){reporter, "report", trace, "--format", "html", "-o", page, NULL});
}

static void report(recording *self, const char *path, bool has_launches) {
    ht_arena *arena = &self->arena;
    char *trace = ht_must(ht_arena_printf(arena, "%s%s", *path == '-' ? "./" : "", path));
    char *page = (char *)ht_output_page(trace, arena);
    // A hang that ended the program has just been explained.
    bool has_news = has_launches && !(self->hangs.kills && self->hangs.count);
    bool has_page = !self->options.no_report && run_reports(trace, page, has_news, arena);
    if (has_launches)
        ht_say("wrote %s%s%s", trace, has_page ? " and " : "", has_page ? page : "");
}

// For a block of a Python program. If that has died, the user is told where the trace is as usual.
static bool leave_receipt(const char *path, int status) {
    const char *receipt = getenv(HT_ENV_RECEIPT);
    return receipt && !status && ht_file_replace(receipt, path, strlen(path), NULL);
}

static void finish(recording *self, pid_t child, int status) {
    ht_parts parts = ht_parts_collect(self->output.parts, &self->arena);
    ht_hangs_finish(&self->hangs, self->hangs.kills || self->options.no_report);
    bool has_launches = check_for_launches(self, &parts);
    const char *path =
        ht_output_join(&self->output, child, parts.paths, parts.count, !has_launches, &self->arena);
    if (!path)
        return;
    ht_parts_remove(&parts);
    if (!leave_receipt(path, status))
        report(self, path, has_launches);
}

static int record(recording *self) {
    char **command = self->options.command;
    self->program = ht_locate_program(command[0], &self->arena);
    if (!self->program)
        return cannot_run(command[0], errno);
    if (!prepare(self)) {
        execvp(command[0], command);
        return cannot_run(command[0], errno);
    }
    if (self->options.jitter)
        ht_say("adding random delays; --jitter=%s repeats them", self->options.jitter);
    pid_t child = ht_process_start(command, child_environment(self), -1);
    if (child < 0) {
        int cause = errno;
        rmdir(self->output.parts);
        return cannot_run(command[0], cause);
    }
    self->hangs = (ht_hangs){.parts = self->output.parts,
                             .reporter = ht_locate_own("hopper-trace-report", &self->arena),
                             .kills = self->options.kill_on_hang};
    int status = ht_process_wait(child, ht_hangs_watch, &self->hangs);
    finish(self, child, status);
    return ht_process_imitate(status);
}

int ht_command_record(int argc, char **argv) {
    recording self = {0};
    self.options = ht_record_options_parse(argc, argv, &self.arena);
    int status = record(&self);
    ht_arena_free(&self.arena);
    return status;
}
