// The result of patching one kernel, and its form on disk. Safe inside the user's program.
#ifndef HT_TWIN_TWIN_H
#define HT_TWIN_TWIN_H

#include "base/error.h"
#include "format/records.h"
#include "twin/refusal.h"

typedef enum ht_binding_kind {
    HT_BIND_64,
    HT_BIND_LOW_32,
    HT_BIND_HIGH_32,
} ht_binding_kind;

// A place in the twin's cubin that must hold the address of one of the original's variables.
typedef struct ht_binding {
    const char *symbol;
    uint64_t cubin_offset;
    uint64_t addend;
    ht_binding_kind kind;
} ht_binding;

typedef struct ht_constant_variable {
    const char *name;
    uint32_t offset; // in its bank
} ht_constant_variable;

typedef struct ht_parameter {
    uint32_t offset, size;
} ht_parameter;

typedef struct ht_twin {
    ht_kernel kernel;
    const char *refusal; // why the kernel cannot be traced; then only `kernel` is filled in
    ht_refusal_kind refusal_kind;
    ht_detail detail;
    bool jitters;
    uint8_t *cubin; // the whole module with this kernel patched, under the same name
    size_t cubin_size;
    ht_parameter *parameters; // the original's, then the ht_probe_args
    uint32_t parameter_count;
    ht_binding *bindings;
    uint32_t binding_count;
    ht_constant_variable *constants; // the module's, if the kernel may use any
    uint32_t constant_count;
    bool copies_constants; // it reads them from its own bank, which must be filled for each launch
    struct ht_probe_table *probes; // for ht_decode_warp
} ht_twin;

void ht_twin_encode(const ht_twin *twin, ht_buffer *out);
// Checks the version and a checksum. Everything that `twin` points to lives in `arena`.
bool ht_twin_decode(const void *bytes, size_t size, ht_arena *arena, ht_twin *twin,
                    ht_error *error);
void ht_twin_bind(ht_twin *twin, const ht_binding *binding, uint64_t address);

#endif
