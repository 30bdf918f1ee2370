// Tells NVTX that every domain is enabled. Versions 3.2.0 and 3.2.1 take a tool's silence for "no",
// and libraries that ask then mark no ranges.
#include <stddef.h>
#include <stdint.h>

// From NVTX's extension interface, which the headers of CUDA 12.6 do not have.
enum {
    PAYLOAD_MODULE = 2,
    DOMAIN_IS_ENABLED_SLOT = 7,
};

typedef struct extension_module {
    uint16_t version, struct_size, id, compatibility;
    size_t segment_count;
    struct {
        size_t id, slot_count;
        intptr_t *slots;
    } * segments;
} extension_module;

static uint8_t is_enabled(void *domain) {
    (void)domain;
    return 1;
}

__attribute__((visibility("default"))) int
InitializeInjectionNvtxExtension(const extension_module *module) {
    if (module && module->id == PAYLOAD_MODULE && module->segment_count &&
        module->segments->slot_count > DOMAIN_IS_ENABLED_SLOT)
        module->segments->slots[DOMAIN_IS_ENABLED_SLOT] = (intptr_t)is_enabled;
    return 1;
}
