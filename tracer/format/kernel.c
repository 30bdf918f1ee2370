#include "format/kernel.h"

#include "format/limits.h"
#include "format/schema.h"
#include "format/site_sass.h"

const char *ht_site_kind_name(ht_site_kind kind) {
    static const char *const names[HT_SITE_KIND_COUNT] = {
        [HT_SITE_TMA_LOAD] = "tma_load",
        [HT_SITE_TMA_STORE] = "tma_store",
        [HT_SITE_MBARRIER_WAIT] = "mbarrier_wait",
        [HT_SITE_MBARRIER_ARRIVE] = "mbarrier_arrive",
        [HT_SITE_WGMMA_COMMIT] = "wgmma_commit",
        [HT_SITE_WGMMA_ISSUE] = "wgmma_issue",
        [HT_SITE_WGMMA_WAIT] = "wgmma_wait",
        [HT_SITE_BARRIER_SYNC] = "barrier_sync",
        [HT_SITE_BARRIER_ARRIVE] = "barrier_arrive",
        [HT_SITE_CLUSTER_ARRIVE] = "cluster_arrive",
        [HT_SITE_CLUSTER_WAIT] = "cluster_wait",
        [HT_SITE_SPIN_WAIT] = "spin_wait",
        [HT_SITE_GRID_WAIT] = "grid_wait",
        [HT_SITE_GRID_TRIGGER] = "grid_trigger",
        [HT_SITE_COPY_COMMIT] = "copy_commit",
        [HT_SITE_COPY_WAIT] = "copy_wait",
        [HT_SITE_SET_REGISTERS] = "set_registers",
        [HT_SITE_MBARRIER_INIT] = "mbarrier_init",
        [HT_SITE_MBARRIER_EXPECT] = "mbarrier_expect",
        [HT_SITE_REGION_BEGIN] = "region_begin",
        [HT_SITE_REGION_END] = "region_end",
        [HT_SITE_EXIT] = "exit",
    };
    return (size_t)kind < HT_COUNT(names) && names[kind] ? names[kind] : "unknown";
}

static const ht_field frame_fields[] = {
    HT_INTEGER(ht_frame, file),
    HT_INTEGER(ht_frame, line),
};
static const ht_schema frame_schema = HT_SCHEMA(ht_frame, frame_fields);

static const ht_field site_fields[] = {
    HT_INTEGER(ht_site, offset),
    HT_INTEGER(ht_site, kind),
    HT_INTEGER(ht_site, flags),
    HT_INTEGER(ht_site, argument),
    HT_INTEGER(ht_site, mma_count),
    HT_INTEGER(ht_site, tensor_cycles),
    HT_INTEGER(ht_site, flops),
    HT_STRING(ht_site, sass),
    HT_OPTIONAL_STRING(ht_site, label),
    HT_ARRAY(ht_site, frames, frame_count, HT_LIMIT_FRAMES, frame_schema),
};
static const ht_schema site_schema = HT_SCHEMA(ht_site, site_fields);

static const ht_field line_fields[] = {
    HT_INTEGER(ht_source_line, number),
    HT_STRING(ht_source_line, text),
};
static const ht_schema line_schema = HT_SCHEMA(ht_source_line, line_fields);

static const ht_field file_fields[] = {
    HT_STRING(ht_source_file, path),
    HT_ARRAY(ht_source_file, lines, line_count, HT_LIMIT_SOURCE_LINES, line_schema),
};
static const ht_schema file_schema = HT_SCHEMA(ht_source_file, file_fields);

static const ht_field kernel_fields[] = {
    HT_STRING(ht_kernel, name),
    HT_INTEGER(ht_kernel, registers),
    HT_INTEGER(ht_kernel, stack_bytes),
    HT_INTEGER(ht_kernel, spill_instructions),
    HT_INTEGER(ht_kernel, static_shared_bytes),
    HT_ARRAY(ht_kernel, sites, site_count, HT_LIMIT_SITES, site_schema),
    HT_ARRAY(ht_kernel, files, file_count, HT_LIMIT_FILES, file_schema),
};
static const ht_schema kernel_schema = HT_SCHEMA(ht_kernel, kernel_fields);

void ht_kernel_encode(const ht_kernel *kernel, ht_buffer *out) {
    ht_record_encode(&kernel_schema, kernel, out);
}

bool ht_kernel_decode(ht_cursor *in, ht_arena *arena, ht_kernel *kernel) {
    if (!ht_record_decode(&kernel_schema, in, arena, kernel))
        return false;
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        ht_site *site = &kernel->sites[i];
        ht_site_read_sass(site);
        in->failed |= site->kind >= HT_SITE_KIND_COUNT;
        for (uint32_t depth = 0; depth < site->frame_count; depth++)
            in->failed |= site->frames[depth].file >= kernel->file_count;
    }
    return !in->failed;
}
