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
        [HT_SITE_MMA_RUN] = "mma_run",
        [HT_SITE_MARK] = "mark",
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
    HT_INTEGER(ht_site, loop),
    HT_INTEGER(ht_site, bytes),
    HT_INTEGER(ht_site, parameter),
    HT_INTEGER(ht_site, accumulators),
    HT_INTEGER(ht_site, shared_bytes),
    HT_INTEGER(ht_site, size_parameter),
};
static const ht_schema site_schema = HT_SCHEMA(ht_site, site_fields);

static const ht_field work_fields[] = {
    HT_INTEGER(ht_work, kind),
    HT_INTEGER(ht_work, flags),
    HT_INTEGER(ht_work, count),
    HT_INTEGER(ht_work, cycles),
    HT_INTEGER(ht_work, bytes),
    HT_INTEGER(ht_work, parameter),
    HT_ARRAY(ht_work, frames, frame_count, HT_LIMIT_FRAMES, frame_schema),
};
static const ht_schema work_schema = HT_SCHEMA(ht_work, work_fields);

static const ht_field listed_fields[] = {
    HT_INTEGER(ht_listed, work),         HT_INTEGER(ht_listed, stall),
    HT_INTEGER(ht_listed, sets),         HT_INTEGER(ht_listed, holds),
    HT_INTEGER(ht_listed, awaits),       HT_INTEGER(ht_listed, is_guarded),
    HT_OPTIONAL_STRING(ht_listed, sass), HT_INTEGER(ht_listed, executor),
};
static const ht_schema listed_schema = HT_SCHEMA(ht_listed, listed_fields);

static const ht_field successor_fields[] = {
    HT_INTEGER(ht_successor, block),
};
static const ht_schema successor_schema = HT_SCHEMA(ht_successor, successor_fields);

static const ht_field block_fields[] = {
    HT_INTEGER(ht_block, offset),
    HT_INTEGER(ht_block, instructions),
    HT_INTEGER(ht_block, loop),
    HT_INTEGER(ht_block, reads_out),
    HT_INTEGER(ht_block, renews),
    HT_ARRAY(ht_block, next, next_count, HT_LIMIT_BLOCKS, successor_schema),
    HT_ARRAY(ht_block, work, work_count, HT_LIMIT_BLOCKS, work_schema),
    HT_ARRAY(ht_block, listing, listing_count, HT_LIMIT_BLOCKS, listed_schema),
};
static const ht_schema block_schema = HT_SCHEMA(ht_block, block_fields);

static const ht_field loop_fields[] = {
    HT_INTEGER(ht_loop, parent),
};
static const ht_schema loop_schema = HT_SCHEMA(ht_loop, loop_fields);

static const ht_field warning_fields[] = {
    HT_INTEGER(ht_warning, kind),
    HT_INTEGER(ht_warning, at.offset),
    HT_ARRAY(ht_warning, at.frames, at.frame_count, HT_LIMIT_FRAMES, frame_schema),
    HT_INTEGER(ht_warning, cause.offset),
    HT_ARRAY(ht_warning, cause.frames, cause.frame_count, HT_LIMIT_FRAMES, frame_schema),
    HT_STRING(ht_warning, text),
    HT_STRING(ht_warning, advice),
};
static const ht_schema warning_schema = HT_SCHEMA(ht_warning, warning_fields);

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
    HT_ARRAY(ht_kernel, blocks, block_count, HT_LIMIT_BLOCKS, block_schema),
    HT_ARRAY(ht_kernel, loops, loop_count, HT_LIMIT_LOOPS, loop_schema),
    HT_INTEGER(ht_kernel, is_checked),
    HT_ARRAY(ht_kernel, warnings, warning_count, HT_LIMIT_WARNINGS, warning_schema),
    HT_INTEGER(ht_kernel, recorded_read_outs),
};
static const ht_schema kernel_schema = HT_SCHEMA(ht_kernel, kernel_fields);

void ht_kernel_encode(const ht_kernel *kernel, ht_buffer *out) {
    ht_record_encode(&kernel_schema, kernel, out);
}

static bool are_frames_sound(const ht_kernel *kernel, const ht_frame *frames, uint32_t count) {
    for (uint32_t depth = 0; depth < count; depth++)
        if (frames[depth].file >= kernel->file_count)
            return false;
    return true;
}

static bool check_block(const ht_kernel *kernel, ht_block *block) {
    bool sound = block->loop <= kernel->loop_count &&
                 (block == kernel->blocks || block[-1].offset < block->offset);
    for (uint32_t i = 0; i < block->next_count; i++)
        sound &= block->next[i].block < kernel->block_count;
    for (ht_listed *at = block->listing; at < block->listing + block->listing_count; at++) {
        at->executor = at->executor < HT_EXECUTOR_COUNT ? at->executor : HT_ON_ANY;
        sound &= at->work < block->work_count;
    }
    for (uint32_t i = 0; i < block->work_count; i++) {
        ht_work *work = &block->work[i];
        work->kind = work->kind < HT_WORK_KIND_COUNT ? work->kind : HT_WORK_OTHER;
        sound &= are_frames_sound(kernel, work->frames, work->frame_count);
    }
    return sound;
}

bool ht_kernel_decode(ht_cursor *in, ht_arena *arena, ht_kernel *kernel) {
    if (!ht_record_decode(&kernel_schema, in, arena, kernel))
        return false;
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        ht_site *site = &kernel->sites[i];
        ht_site_read_sass(site);
        in->failed |= site->kind >= HT_SITE_KIND_COUNT || site->loop > kernel->loop_count ||
                      !are_frames_sound(kernel, site->frames, site->frame_count);
    }
    for (uint32_t i = 0; i < kernel->block_count; i++)
        in->failed |= !check_block(kernel, &kernel->blocks[i]);
    for (uint32_t i = 0; i < kernel->loop_count; i++)
        in->failed |= kernel->loops[i].parent > i;
    for (uint32_t i = 0; i < kernel->warning_count; i++) {
        const ht_warning *warning = &kernel->warnings[i];
        in->failed |= !are_frames_sound(kernel, warning->at.frames, warning->at.frame_count) ||
                      !are_frames_sound(kernel, warning->cause.frames, warning->cause.frame_count);
    }
    return !in->failed;
}
