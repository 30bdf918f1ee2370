#include "cli/catalogue.h"

#include "cli/progress.h"
#include "cli/usage.h"
#include "cubin/opcodes.h"
#include "cubin/scan.h"
#include "format/names.h"

enum {
    // Each costs a run of the disassembler, and a large library has tens of thousands.
    MAX_PLAIN_KERNELS = 64,
};

typedef struct cataloguer {
    ht_catalogue *catalogue;
    const regex_t *pattern;
    ht_arena *arena;
    size_t seen; // kernels, matching or not
} cataloguer;

static void add_image(cataloguer *self, const ht_fatbin_image *image, ht_buffer *cubin) {
    ht_catalogue *catalogue = self->catalogue;
    ht_arena scratch = {0};
    ht_scan scan;
    if (!ht_fatbin_unpack(image, cubin, &catalogue->why_unreadable) ||
        !ht_cubin_scan(cubin->data, cubin->size, &scratch, &scan, &catalogue->why_unreadable)) {
        catalogue->unreadable++;
        scan.kernel_count = 0;
    }
    for (size_t i = 0; i < scan.kernel_count; i++) {
        const ht_scanned_kernel *kernel = &scan.kernels[i];
        self->seen++;
        if (ht_kernel_matches(self->pattern, kernel->name, &scratch))
            *HT_PUSH(self->arena, catalogue->kernels, catalogue->count) = (ht_catalogued_kernel){
                .name = ht_must(ht_arena_strdup(self->arena, kernel->name)),
                .image = image,
                .architecture = scan.architecture,
                .has_pipeline = kernel->has_pipeline,
            };
    }
    ht_arena_free(&scratch);
}

static uint32_t choose_architecture(const ht_fatbin_image *images, size_t count) {
    uint32_t newest = 0;
    for (size_t i = 0; i < count && newest != HT_HOPPER; i++)
        if (images[i].is_cubin &&
            (images[i].architecture == HT_HOPPER || images[i].architecture > newest))
            newest = images[i].architecture;
    return newest;
}

static bool is_hopper(const ht_catalogued_kernel *kernel) {
    return kernel->architecture == HT_HOPPER;
}

static bool has_pipeline(const ht_catalogued_kernel *kernel) {
    return kernel->has_pipeline;
}

typedef bool kernel_test(const ht_catalogued_kernel *);

static size_t count_where(const ht_catalogue *catalogue, kernel_test *test) {
    size_t count = 0;
    for (size_t i = 0; i < catalogue->count; i++)
        count += test(&catalogue->kernels[i]);
    return count;
}

static void keep_where(ht_catalogue *catalogue, kernel_test *test) {
    size_t kept = 0;
    for (size_t i = 0; i < catalogue->count; i++)
        if (test(&catalogue->kernels[i]))
            catalogue->kernels[kept++] = catalogue->kernels[i];
    catalogue->count = kept;
}

static bool explain_emptiness(const cataloguer *self, size_t image_count, size_t cubin_count,
                              ht_error *error) {
    if (self->seen)
        return HT_FAIL(error, "has no kernel that matches --kernel, among %zu", self->seen);
    if (self->catalogue->unreadable)
        return HT_FAIL(error, "cannot be read: %s", self->catalogue->why_unreadable.message);
    if (image_count && !cubin_count)
        return HT_FAIL(error, "holds only PTX, which the driver compiles at run time. Build it "
                              "with -arch=sm_90a, or record it as it is");
    return HT_FAIL(error, "holds no CUDA kernel. Give a cubin, a fatbin, or the executable, "
                          "library or object that has the kernels");
}

bool ht_catalogue_make(const void *file, size_t size, const regex_t *pattern, ht_arena *arena,
                       ht_catalogue *catalogue, ht_error *error) {
    *catalogue = (ht_catalogue){0};
    cataloguer self = {.catalogue = catalogue, .pattern = pattern, .arena = arena};
    size_t image_count, cubin_count = 0;
    const ht_fatbin_image *images = ht_fatbin_images(file, size, arena, &image_count);
    uint32_t wanted = choose_architecture(images, image_count);
    ht_buffer cubin = {0};
    ht_progress progress = ht_progress_start("reading cubins", image_count);
    for (size_t i = 0; i < image_count; i++) {
        cubin_count += images[i].is_cubin;
        if (images[i].is_cubin && (images[i].architecture == wanted || !images[i].architecture))
            add_image(&self, &images[i], &cubin);
        ht_progress_show(&progress, i);
    }
    ht_progress_clear(&progress);
    ht_buffer_free(&cubin);
    if (!catalogue->count)
        return explain_emptiness(&self, image_count, cubin_count, error);
    if (count_where(catalogue, is_hopper))
        keep_where(catalogue, is_hopper);
    size_t plain = catalogue->count - count_where(catalogue, has_pipeline);
    if (!pattern && is_hopper(catalogue->kernels) && plain > MAX_PLAIN_KERNELS) {
        catalogue->omitted = plain;
        keep_where(catalogue, has_pipeline);
    }
    return true;
}
