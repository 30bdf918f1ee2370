#include "format/kernel.h"

#include "format/limits.h"
#include "format/schema.h"

#include <string.h>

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
        const ht_site *site = &kernel->sites[i];
        in->failed |= site->kind >= HT_SITE_KIND_COUNT;
        for (uint32_t depth = 0; depth < site->frame_count; depth++)
            in->failed |= site->frames[depth].file >= kernel->file_count;
    }
    return !in->failed;
}

static bool starts_work(ht_site_kind kind) {
    return kind == HT_SITE_TMA_LOAD || kind == HT_SITE_TMA_STORE || kind == HT_SITE_WGMMA_COMMIT ||
           kind == HT_SITE_WGMMA_ISSUE;
}

static bool is_release(const ht_site *site) {
    return site->kind == HT_SITE_MBARRIER_ARRIVE && !(site->flags & HT_SITE_EXPECTS_TX);
}

static bool waits_for_others(ht_site_kind kind) {
    return kind == HT_SITE_MBARRIER_WAIT || kind == HT_SITE_BARRIER_SYNC ||
           kind == HT_SITE_CLUSTER_WAIT || kind == HT_SITE_SPIN_WAIT;
}

// Whether the inlined call that frames[depth] lies in both waits for other warps and starts work.
static bool is_pipeline_code(const ht_kernel *kernel, const ht_site *site, uint32_t depth) {
    uint32_t callers = site->frame_count - depth - 1;
    bool works = false, waits = false;
    // A consumer with no WGMMA shows only its releases, which a library's barrier class has too.
    bool is_own_file = site->frames[depth].file == site->frames[site->frame_count - 1].file;
    for (uint32_t i = 0; i < kernel->site_count && !(works && waits); i++) {
        const ht_site *other = &kernel->sites[i];
        if (other->frame_count <= callers ||
            memcmp(other->frames + other->frame_count - callers, site->frames + depth + 1,
                   callers * sizeof(ht_frame)) != 0)
            continue;
        works |= starts_work(other->kind) || (is_own_file && is_release(other));
        waits |= waits_for_others(other->kind);
    }
    return works && waits;
}

// Wrappers are told by what they hold, not by their paths: a PTX wrapper, a barrier class and a
// tiled copy each either wait or start work. The first function that does both is the pipeline.
const ht_frame *ht_site_user_frame(const ht_kernel *kernel, const ht_site *site) {
    const ht_frame *frame = NULL;
    for (uint32_t depth = 0; depth < site->frame_count; depth++) {
        if (!site->frames[depth].line)
            continue;
        frame = &site->frames[depth];
        if (is_pipeline_code(kernel, site, depth))
            break;
    }
    return frame;
}

const char *ht_site_source(const ht_kernel *kernel, const ht_site *site, ht_arena *arena) {
    const ht_frame *frame = ht_site_user_frame(kernel, site);
    if (!frame)
        return NULL;
    const char *path = kernel->files[frame->file].path;
    const char *slash = strrchr(path, '/');
    return ht_arena_printf(arena, "%s:%u", slash ? slash + 1 : path, frame->line);
}
