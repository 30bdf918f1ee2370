// `hopper-trace inspect`: patches each kernel of a file as a recording would, and lists its sites.
#include "base/file.h"
#include "base/text.h"
#include "cli/catalogue.h"
#include "cli/commands.h"
#include "cli/kernel_file.h"
#include "cli/locate.h"
#include "cli/progress.h"
#include "cli/site_list.h"
#include "cli/usage.h"
#include "command/destination.h"
#include "command/endings.h"
#include "command/values.h"
#include "cubin/opcodes.h"
#include "format/names.h"
#include "patch/patch.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_THREADS = 16,
};

typedef struct inspection {
    const char *path, *pattern, *patched_path;
    bool as_json, fails_on_warning;
    ht_patch_options patch;
    ht_catalogue catalogue;
    const char **short_names;
    ht_buffer patched; // with --patched: the cubin, with every kernel so far patched
    // Threads take kernels in order, and print them in the same order.
    pthread_mutex_t lock;
    pthread_cond_t turn;
    size_t taken;
    ht_site_list list;
    ht_progress progress;
    bool failed;
} inspection;

static void print_help(void) {
    puts("usage: hopper-trace inspect FILE [options]\n"
         "\n"
         "Lists the probe sites of each Hopper kernel in a cubin, fatbin, executable, library,\n"
         "object or archive, says whether the kernel can be traced, and warns of races and slow\n"
         "WGMMA loops that its code shows. Needs nvdisasm, no GPU.\n"
         "\n"
         "  -k, --kernel REGEX       only kernels whose mangled or demangled name matches\n"
         "      --format text|json\n"
         "      --fail-on-warning    exit 1 if any kernel has a warning\n"
         "      --patched OUT.cubin  write the cubin with every traceable kernel patched");
}

static void parse_options(inspection *self, int argc, char **argv) {
    static const struct option known[] = {
        {"kernel", required_argument, NULL, 'k'},  {"format", required_argument, NULL, 'f'},
        {"patched", required_argument, NULL, 'p'}, {"fail-on-warning", no_argument, NULL, 'w'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    for (int option; (option = ht_next_option(argc, argv, ":k:h", known)) != -1;) {
        if (option == 'k') {
            self->pattern = optarg;
        } else if (option == 'p') {
            self->patched_path = optarg;
        } else if (option == 'w') {
            self->fails_on_warning = true;
        } else if (option == 'f') {
            self->as_json = ht_value_choice(optarg, "json") == 0;
            if (!self->as_json && ht_value_choice(optarg, "text txt") < 0)
                ht_usage_error("inspect", "--format takes text or json, not '%s'", optarg);
        } else {
            print_help();
            exit(ht_finish_output(0));
        }
    }
    if (argc - optind != 1)
        ht_usage_error("inspect", "inspect takes one file");
    self->path = argv[optind];
    const ht_file_ending *ending =
        self->patched_path ? ht_file_ending_of(self->patched_path) : NULL;
    if (ending)
        ht_usage_error("inspect", "--patched writes a cubin, and the name %s is for %s",
                       self->patched_path, ending->format);
}

static bool patch(inspection *self, const ht_catalogued_kernel *kernel, ht_arena *arena,
                  ht_twin *twin, ht_error *error) {
    if (kernel->architecture != HT_HOPPER) {
        *twin = (ht_twin){
            .kernel.name = kernel->name,
            .refusal = ht_must(ht_arena_printf(arena, "it was compiled for sm_%u, not for Hopper",
                                               kernel->architecture))};
        return true;
    }
    ht_buffer own = {0}, *cubin = self->patched_path ? &self->patched : &own;
    bool ok = cubin->size || ht_fatbin_unpack(kernel->image, cubin, error);
    // The twin may point into the cubin, so that has to live as long.
    uint8_t *bytes =
        ok ? memcpy(HT_NEW(arena, uint8_t, cubin->size), cubin->data, cubin->size) : NULL;
    ok = ok && ht_patch_kernel(bytes, cubin->size, kernel->name, &self->patch, arena, twin, error);
    if (ok && !twin->refusal && self->patched_path) {
        cubin->size = 0;
        memcpy(ht_must(ht_buffer_extend(cubin, twin->cubin_size)), twin->cubin, twin->cubin_size);
    }
    ht_buffer_free(&own);
    return ok;
}

static void *work(void *opaque) {
    inspection *self = opaque;
    pthread_mutex_lock(&self->lock);
    while (self->taken < self->catalogue.count) {
        size_t index = self->taken++;
        pthread_mutex_unlock(&self->lock);
        const ht_catalogued_kernel *kernel = &self->catalogue.kernels[index];
        ht_arena arena = {0};
        ht_twin twin;
        ht_error error;
        bool ok = patch(self, kernel, &arena, &twin, &error);
        if (!ok)
            twin = (ht_twin){.kernel.name = kernel->name, .refusal = error.message};

        pthread_mutex_lock(&self->lock);
        while (self->list.count != index)
            pthread_cond_wait(&self->turn, &self->lock);
        ht_progress_clear(&self->progress);
        if (!ok && !self->failed)
            ht_say("%s: %s", self->path, error.message);
        self->failed |= !ok;
        ht_site_list_add(&self->list, &twin.kernel, self->short_names[index], twin.refusal);
        // JSON stops in the middle of a line, which progress on the same terminal would erase.
        if (!self->as_json || !isatty(STDOUT_FILENO))
            ht_progress_show(&self->progress, index + 1);
        pthread_cond_broadcast(&self->turn);
        ht_arena_free(&arena);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static size_t thread_count(const inspection *self) {
    cpu_set_t cores;
    if (self->patched_path || sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    size_t available = HT_MIN((size_t)CPU_COUNT(&cores), MAX_THREADS);
    return HT_MIN(available, self->catalogue.count);
}

static void list_kernels(inspection *self, ht_arena *arena) {
    size_t count = self->catalogue.count;
    const char **symbols = HT_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        symbols[i] = self->catalogue.kernels[i].name;
    self->short_names = HT_NEW(arena, const char *, count);
    ht_names_short(symbols, count, arena, self->short_names);

    self->list = ht_site_list_begin(self->as_json);
    self->progress = ht_progress_start("patching kernels (-k selects fewer)", count);
    pthread_t helpers[MAX_THREADS];
    size_t started = 0, wanted = thread_count(self);
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, work, self) == 0)
        started++;
    work(self);
    while (started)
        pthread_join(helpers[--started], NULL);
    ht_progress_clear(&self->progress);
    ht_site_list_end(&self->list, self->catalogue.omitted);
}

static bool make_catalogue(inspection *self, const ht_buffer *file, ht_arena *arena,
                           ht_error *error) {
    regex_t pattern;
    if (self->pattern)
        ht_kernel_pattern("inspect", self->pattern, &pattern);
    ht_error cause;
    bool ok = ht_catalogue_make(file->data, file->size, self->pattern ? &pattern : NULL, arena,
                                &self->catalogue, &cause);
    if (self->pattern)
        regfree(&pattern);
    return ok || HT_FAIL(error, "%s %s", self->path, cause.message);
}

static bool check_patched_path(const inspection *self, ht_error *error) {
    if (self->patched_path && ht_file_is_same(self->path, self->patched_path))
        return HT_FAIL(error, "%s is the input, which --patched would replace; choose another name",
                       self->patched_path);
    return ht_destination_check(self->patched_path, error);
}

static bool write_patched(const inspection *self, ht_error *error) {
    ht_destination to;
    if (!ht_destination_open(&to, self->patched_path, error))
        return false;
    fwrite(self->patched.data, self->patched.size, 1, to.out);
    ht_destination_sign(&to); // past the end of the ELF file, where no reader looks
    return ht_destination_close(&to, true, error);
}

static bool inspect(inspection *self, ht_buffer *file, ht_arena *arena, ht_error *error) {
    if (!check_patched_path(self, error) || !ht_kernel_file_read(self->path, file, error) ||
        !make_catalogue(self, file, arena, error))
        return false;
    const ht_catalogue *catalogue = &self->catalogue;
    if (self->patched_path && catalogue->count &&
        catalogue->kernels[0].image != catalogue->kernels[catalogue->count - 1].image)
        return HT_FAIL(error, "--patched writes one cubin, and %s has several; choose with -k",
                       self->path);
    if (catalogue->count && catalogue->kernels[0].architecture == HT_HOPPER &&
        !(self->patch.nvdisasm = ht_locate_nvdisasm(NULL, arena, error)))
        return false;
    if (catalogue->unreadable)
        ht_say("%s: %zu of its cubins cannot be read and are left out: %s", self->path,
               catalogue->unreadable, catalogue->why_unreadable.message);
    list_kernels(self, arena);
    if (!self->patched_path || self->failed)
        return true;
    if (!self->list.traceable)
        return HT_FAIL(error, "no kernel can be patched, so %s was not written",
                       self->patched_path);
    return write_patched(self, error);
}

int ht_command_inspect(int argc, char **argv) {
    inspection self = {.lock = PTHREAD_MUTEX_INITIALIZER, .turn = PTHREAD_COND_INITIALIZER};
    parse_options(&self, argc, argv);
    ht_arena arena = {0};
    ht_buffer file = {0};
    ht_error error;
    bool ok = inspect(&self, &file, &arena, &error);
    self.failed |= self.fails_on_warning && self.list.warned;
    int status = ht_finish_output(ok && !self.failed ? 0 : HT_EXIT_FAILED);
    if (!ok)
        ht_say("%s", error.message);
    ht_buffer_free(&self.patched);
    ht_buffer_free(&file);
    ht_arena_free(&arena);
    return status;
}
