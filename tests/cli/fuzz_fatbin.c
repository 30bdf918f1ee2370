// A libFuzzer harness for finding, unpacking and surveying cubins. Seed it with small fatbins.
#include "cubin/fatbin.h"
#include "cubin/scan.h"
#include "format/names.h"

enum {
    MAX_UNPACKED_BYTES = 1 << 24, // below the fuzzer's own limit on an allocation
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ht_arena arena = {0};
    size_t count;
    const ht_fatbin_image *images = ht_fatbin_images(data, size, &arena, &count);
    for (size_t i = 0; i < count; i++) {
        ht_buffer cubin = {0};
        ht_scan scan;
        if (images[i].unpacked_size <= MAX_UNPACKED_BYTES &&
            ht_fatbin_unpack(&images[i], &cubin, NULL) &&
            ht_cubin_scan(cubin.data, cubin.size, &arena, &scan, NULL))
            for (size_t k = 0; k < scan.kernel_count; k++)
                ht_name_short(scan.kernels[k].name, &arena);
        ht_buffer_free(&cubin);
    }
    ht_arena_free(&arena);
    return 0;
}
