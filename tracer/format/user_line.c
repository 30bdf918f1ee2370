// Picks the line that a user would call a site's, from its chain of inlined calls.
#include "format/kernel.h"

#include <string.h>

bool ht_frames_same(const ht_frame *a, uint32_t a_count, const ht_frame *b, uint32_t b_count) {
    return a_count == b_count && (!a_count || memcmp(a, b, a_count * sizeof *a) == 0);
}

static bool starts_work(ht_site_kind kind) {
    return kind == HT_SITE_TMA_LOAD || kind == HT_SITE_TMA_STORE || kind == HT_SITE_WGMMA_COMMIT ||
           kind == HT_SITE_WGMMA_ISSUE || kind == HT_SITE_MMA_RUN;
}

static bool is_release(const ht_site *site) {
    return site->kind == HT_SITE_MBARRIER_ARRIVE && !(site->flags & HT_SITE_EXPECTS_TX);
}

static bool waits_for_others(ht_site_kind kind) {
    return kind == HT_SITE_MBARRIER_WAIT || kind == HT_SITE_BARRIER_SYNC ||
           kind == HT_SITE_CLUSTER_WAIT || kind == HT_SITE_SPIN_WAIT;
}

// The compiler may give a wait the line that first converted its barrier's address, inside some
// copy.
static bool has_borrowed_line(const ht_kernel *kernel, const ht_site *site) {
    return site->kind == HT_SITE_MBARRIER_WAIT &&
           strstr(kernel->files[site->frames[0].file].path, "_intrinsics.h");
}

// Whether the inlined call that frames[depth] lies in both waits for other warps and starts work.
static bool is_pipeline_code(const ht_kernel *kernel, const ht_frame *frames, uint32_t count,
                             uint32_t depth) {
    uint32_t callers = count - depth - 1;
    bool works = false, waits = false;
    // A consumer with no WGMMA shows only its releases, which a library's barrier class has too.
    bool is_own_file = frames[depth].file == frames[count - 1].file;
    for (uint32_t i = 0; i < kernel->site_count && !(works && waits); i++) {
        const ht_site *other = &kernel->sites[i];
        if (other->frame_count <= callers ||
            memcmp(other->frames + other->frame_count - callers, frames + depth + 1,
                   callers * sizeof(ht_frame)) != 0)
            continue;
        works |= starts_work(other->kind) || (is_own_file && is_release(other));
        waits |= waits_for_others(other->kind) && !has_borrowed_line(kernel, other);
    }
    return works && waits;
}

// Most of the sites that pass through the file have their PTX in it.
static bool is_file_of_wrappers(const ht_kernel *kernel, uint32_t file) {
    uint32_t passing = 0, innermost = 0;
    for (const ht_site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        uint32_t depth = 0;
        while (depth < site->frame_count && site->frames[depth].file != file)
            depth++;
        passing += depth < site->frame_count;
        innermost += depth < site->frame_count && !depth;
    }
    return innermost * 2 > passing;
}

// Wrappers are told by what they hold, not by their paths: a PTX wrapper, a barrier class and a
// tiled copy each either wait or start work. The first function that does both is the pipeline,
// unless it is a helper that lies among the wrappers.
const ht_frame *ht_user_frame(const ht_kernel *kernel, const ht_frame *frames, uint32_t count) {
    const ht_frame *frame = NULL;
    for (uint32_t depth = 0; depth < count; depth++) {
        if (!frames[depth].line)
            continue;
        frame = &frames[depth];
        if (is_pipeline_code(kernel, frames, count, depth) &&
            (frame->file == frames[count - 1].file || !is_file_of_wrappers(kernel, frame->file)))
            break;
    }
    return frame;
}

const ht_frame *ht_site_user_frame(const ht_kernel *kernel, const ht_site *site) {
    return ht_user_frame(kernel, site->frames, site->frame_count);
}

const char *ht_frame_source(const ht_kernel *kernel, const ht_frame *frame, ht_arena *arena) {
    if (!frame)
        return NULL;
    const char *path = kernel->files[frame->file].path;
    const char *slash = strrchr(path, '/');
    return ht_arena_printf(arena, "%s:%u", slash ? slash + 1 : path, frame->line);
}

const char *ht_site_source(const ht_kernel *kernel, const ht_site *site, ht_arena *arena) {
    return ht_frame_source(kernel, ht_site_user_frame(kernel, site), arena);
}

const char *ht_frame_text(const ht_kernel *kernel, const ht_frame *frame) {
    const ht_source_file *file = frame ? &kernel->files[frame->file] : NULL;
    for (uint32_t i = 0; file && i < file->line_count; i++)
        if (file->lines[i].number == frame->line && file->lines[i].text)
            return file->lines[i].text + strspn(file->lines[i].text, " \t");
    return NULL;
}

const char *ht_site_text(const ht_kernel *kernel, const ht_site *site) {
    return ht_frame_text(kernel, site ? ht_site_user_frame(kernel, site) : NULL);
}
