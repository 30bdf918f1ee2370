// `hopper-trace doctor`: checks that this machine can record, and says how to fix what cannot.
#include "base/settings.h"
#include "base/text.h"
#include "cli/cache.h"
#include "cli/commands.h"
#include "cli/locate.h"
#include "cli/machine.h"
#include "cli/nvdisasm.h"
#include "cli/usage.h"
#include "command/values.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum verdict {
    OK,
    UNCHECKED,
    WARNING,
    FAILED,
} verdict;

typedef struct doctor {
    ht_arena arena;
    bool failed;
} doctor;

static void report(doctor *self, verdict result, const char *subject, const char *text) {
    static const char *const labels[] = {"ok", "-", "warn", "FAIL"};
    printf("%-5s %-9s %s\n", labels[result], subject, ht_text_printable(text, &self->arena));
    self->failed |= result == FAILED;
}

#define TEXT(self, ...) ((const char *)ht_must(ht_arena_printf(&(self)->arena, __VA_ARGS__)))

static void report_gpus(doctor *self, const ht_machine *machine) {
    for (int i = 0; i < machine->gpu_count; i++) {
        const ht_gpu *gpu = &machine->gpus[i];
        bool hopper = gpu->major == 9;
        report(self, hopper ? OK : WARNING, "GPU",
               TEXT(self, "%d: %s, sm_%d%d, %d SMs%s", i, gpu->name, gpu->major, gpu->minor,
                    gpu->sm_count, hopper ? "" : "; not Hopper, so its kernels run untraced"));
    }
}

static void check_machine(doctor *self) {
    ht_error missing;
    const char *cupti = ht_locate_cupti(NULL, &self->arena, &missing);
    ht_machine machine;
    ht_machine_examine(cupti, &machine);
    const char *problem = machine.problem.message;
    int version = machine.driver_version;

    if (machine.passed > HT_CHECK_DRIVER)
        report(self, OK, "driver", TEXT(self, "CUDA %d.%d", version / 1000, version % 1000 / 10));
    else
        report(self, FAILED, "driver", problem);

    if (machine.passed > HT_CHECK_GPU)
        report_gpus(self, &machine);
    else if (machine.passed == HT_CHECK_GPU)
        report(self, FAILED, "GPU", problem);
    else
        report(self, UNCHECKED, "GPU", "not checked: needs the driver");

    if (!cupti || machine.passed == HT_CHECK_CUPTI)
        report(self, FAILED, "CUPTI", cupti ? problem : missing.message);
    else
        report(self, OK, "CUPTI", cupti);

    if (machine.passed > HT_CHECK_COUNTERS)
        report(self, OK, "counters", "permitted");
    else if (machine.passed == HT_CHECK_COUNTERS)
        report(self, WARNING, "counters",
               TEXT(self, "%s. The timeline and the diagnosis work without them", problem));
    else
        report(self, UNCHECKED, "counters", "not checked: needs a Hopper GPU and CUPTI");
}

static void check_nvdisasm(doctor *self) {
    ht_error error;
    const char *path = ht_locate_nvdisasm(NULL, &self->arena, &error);
    int release = path ? ht_nvdisasm_release(path) : 0;
    const char *remedy = "Install one from CUDA 12.6 or later, such as conda-forge's "
                         "cuda-nvdisasm, or name it in " HT_ENV_NVDISASM;
    const char *name =
        path ? TEXT(self, "%s, release %d.%d", path, release / 1000, release % 1000 / 10) : NULL;
    if (!path)
        report(self, FAILED, "nvdisasm", error.message);
    else if (!release)
        report(self, FAILED, "nvdisasm", TEXT(self, "%s does not run. %s", path, remedy));
    else if (release < HT_OLDEST_NVDISASM)
        report(self, FAILED, "nvdisasm",
               TEXT(self, "%s, is too old for the kernels of CUDA 13. %s", name, remedy));
    else
        report(self, OK, "nvdisasm", name);
}

static void check_own_file(doctor *self, const char *subject, const char *path, verdict if_missing,
                           const char *remedy) {
    if (access(path, R_OK) == 0)
        report(self, OK, subject, path);
    else
        report(self, if_missing, subject, TEXT(self, "%s is missing. %s", path, remedy));
}

static void check_cache(doctor *self) {
    ht_error error;
    const char *path = ht_cache_directory(&self->arena, &error);
    report(self, path ? OK : WARNING, "cache", path ? path : error.message);
}

static int print_path(const char *tool) {
    int which = ht_value_choice(tool, "cupti nvdisasm");
    if (which < 0)
        ht_usage_error("doctor", "--path takes cupti or nvdisasm, not '%s'", tool);
    ht_arena arena = {0};
    ht_error error;
    const char *path = (which ? ht_locate_nvdisasm : ht_locate_cupti)(NULL, &arena, &error);
    if (path)
        puts(path);
    else
        ht_say("%s", error.message);
    ht_arena_free(&arena);
    return ht_finish_output(path ? 0 : HT_EXIT_FAILED);
}

int ht_command_doctor(int argc, char **argv) {
    static const struct option known[] = {
        {"path", required_argument, NULL, 'p'}, {"help", no_argument, NULL, 'h'}, {0}};
    int option = ht_next_option(argc, argv, ":h", known);
    if (option == 'p')
        return print_path(optarg);
    if (option == 'h') {
        puts("usage: hopper-trace doctor [--path cupti|nvdisasm]\n"
             "\n"
             "Checks the driver, the GPU, CUPTI, counter permission, nvdisasm and this\n"
             "installation, and says how to fix each. Exits with 1 if recording cannot work.\n"
             "With --path, only prints the copy that a recording would use.");
        return ht_finish_output(0);
    }
    if (optind < argc)
        ht_usage_error("doctor", "doctor takes no arguments");
    doctor self = {0};
    check_machine(&self);
    check_nvdisasm(&self);
    check_own_file(&self, "tracer", ht_locate_tracer(&self.arena), FAILED,
                   "Build hopper-trace where the CUDA and CUPTI headers are installed");
    check_own_file(&self, "patcher", ht_locate_own(HT_PATCHER, &self.arena), FAILED,
                   "Install hopper-trace again");
    check_own_file(&self, "reports", ht_locate_own("hopper-trace-report", &self.arena), WARNING,
                   "Install hopper-trace again");
    check_own_file(&self, "viewer", ht_locate_own("hopper-trace-view", &self.arena), WARNING,
                   "Install SDL2 and cairo and build again, or use the HTML report");
    check_cache(&self);
    puts(self.failed ? "\nThis machine cannot record yet. Reading traces needs none of the above."
                     : "\nReady to record.");
    ht_arena_free(&self.arena);
    return ht_finish_output(self.failed ? HT_EXIT_FAILED : 0);
}
