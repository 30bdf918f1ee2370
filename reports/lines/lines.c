#include "lines/lines.h"

#include <stdlib.h>
#include <string.h>

#include "format/code.h"

enum {
    MOST_DEPTH = 8, // of inlining, under the user's line
};

static const double SMALLEST_PCT = 0.5;
static const double NEARLY_ALL = 0.9;
static const double TELLING_PCT = 20; // of a finding: less than this is not what lies behind it

// Shared accesses are slow only if their banks conflict.
static const ht_because BECAUSES[HT_WORK_KIND_COUNT] = {
    [HT_WORK_INTEGER] = HT_BECAUSE_INDEX_MATH,
    [HT_WORK_FP32] = HT_BECAUSE_FP32_MATH,
    [HT_WORK_SPECIAL] = HT_BECAUSE_SPECIAL_FUNCTION,
    [HT_WORK_CONVERSION] = HT_BECAUSE_CONVERSIONS,
    [HT_WORK_SHARED_LOAD] = HT_BECAUSE_BANK_CONFLICTS,
    [HT_WORK_SHARED_STORE] = HT_BECAUSE_BANK_CONFLICTS,
    [HT_WORK_GLOBAL_LOAD] = HT_BECAUSE_GLOBAL_ACCESS,
    [HT_WORK_GLOBAL_STORE] = HT_BECAUSE_GLOBAL_ACCESS,
    [HT_WORK_ASYNC_COPY] = HT_BECAUSE_GLOBAL_ACCESS,
    [HT_WORK_SPILL] = HT_BECAUSE_SPILLS,
};

// All in percent of the finding.
typedef struct sums {
    double all, measured;
    double by_because[HT_BECAUSE_COUNT];
} sums;

typedef struct node {
    ht_frame frame;
    sums sums;
    struct node *children;
    uint32_t child_count;
    ht_line_sass *sass;
    uint32_t sass_count;
} node;

typedef struct tree {
    const ht_kernel *kernel;
    node root;
    sums code; // between sites, with a line or not
    ht_arena *scratch, *arena;
} tree;

static void add_sums(sums *into, const sums *more) {
    into->all += more->all;
    into->measured += more->measured;
    for (ht_because because = 0; because < HT_BECAUSE_COUNT; because++)
        into->by_because[because] += more->by_because[because];
}

static node *child_at(tree *lines, node *parent, ht_frame frame) {
    for (uint32_t i = 0; i < parent->child_count; i++)
        if (ht_frames_same(&parent->children[i].frame, 1, &frame, 1))
            return &parent->children[i];
    node *child = HT_PUSH(lines->scratch, parent->children, parent->child_count);
    child->frame = frame;
    return child;
}

// Returns the node of the user's line, or NULL.
static node *add_chain(tree *lines, const ht_frame *frames, uint32_t count, const sums *more,
                       bool is_span) {
    const ht_frame *user = ht_user_frame(lines->kernel, frames, count);
    if (!user)
        return NULL;
    add_sums(&lines->root.sums, more);
    node *outermost = child_at(lines, &lines->root, *user), *at = outermost;
    add_sums(&at->sums, more);
    // Only a site's span is measured all the way down.
    sums inner = *more;
    inner.measured = is_span ? inner.measured : 0;
    for (size_t depth = user - frames, left = MOST_DEPTH; depth-- && left;) {
        if (!frames[depth].line || ht_frames_same(&frames[depth], 1, &at->frame, 1))
            continue;
        at = child_at(lines, at, frames[depth]);
        add_sums(&at->sums, &inner);
        left--;
    }
    return outermost;
}

static void add_sass(tree *lines, node *line, uint32_t offset, const char *text) {
    if (line && text)
        *HT_PUSH(lines->scratch, line->sass, line->sass_count) = (ht_line_sass){offset, text};
}

static void add_block(tree *lines, const ht_block *block, const ht_code_share *shares, double scale,
                      bool banks_conflict) {
    for (uint32_t index = 0; index < block->work_count; index++) {
        const ht_work *work = &block->work[index];
        if (shares[index].all <= 0)
            continue;
        ht_because because = BECAUSES[work->kind];
        if (because == HT_BECAUSE_BANK_CONFLICTS && !banks_conflict)
            because = HT_BECAUSE_UNKNOWN;
        sums own = {.all = shares[index].all * scale, .measured = shares[index].measured * scale};
        own.by_because[because] = own.all - shares[index].spinning * scale;
        add_sums(&lines->code, &own);
        node *line = add_chain(lines, work->frames, work->frame_count, &own, false);
        for (uint32_t i = 0; line && i < block->listing_count; i++)
            if (block->listing[i].work == index)
                add_sass(lines, line, block->offset + i * HT_CODE_INSTRUCTION_BYTES,
                         block->listing[i].sass);
    }
}

static ht_because because_of(const sums *part, double whole) {
    ht_because most = HT_BECAUSE_UNKNOWN + 1;
    for (ht_because because = most; because < HT_BECAUSE_COUNT; because++)
        most = part->by_because[because] > part->by_because[most] ? because : most;
    return part->by_because[most] >= HT_MOSTLY * whole && whole > 0 ? most : HT_BECAUSE_UNKNOWN;
}

static int by_share(const void *left, const void *right) {
    const node *a = left, *b = right;
    if (a->sums.all != b->sums.all)
        return a->sums.all > b->sums.all ? -1 : 1;
    return memcmp(&a->frame, &b->frame, sizeof a->frame);
}

static int by_offset(const void *left, const void *right) {
    const ht_line_sass *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

// A site's instruction comes both with its span and with the code that leads to it.
static void keep_sass(tree *lines, node *from, ht_line *line) {
    if (from->sass_count)
        qsort(from->sass, from->sass_count, sizeof *from->sass, by_offset);
    line->sass = HT_NEW(lines->arena, ht_line_sass, from->sass_count);
    for (uint32_t i = 0; i < from->sass_count; i++)
        if (!i || from->sass[i].offset != from->sass[i - 1].offset)
            line->sass[line->sass_count++] = from->sass[i];
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_DEPTH
static ht_line *list_children(tree *lines, node *parent, uint32_t *count) {
    if (parent->child_count)
        qsort(parent->children, parent->child_count, sizeof *parent->children, by_share);
    while (*count < parent->child_count && parent->children[*count].sums.all >= SMALLEST_PCT)
        ++*count;
    ht_line *items = HT_NEW(lines->arena, ht_line, *count);
    for (uint32_t i = 0; i < *count; i++) {
        node *child = &parent->children[i];
        items[i] = (ht_line){
            .frame = child->frame,
            .source = ht_frame_source(lines->kernel, &child->frame, lines->arena),
            .text = ht_frame_text(lines->kernel, &child->frame),
            .share_pct = child->sums.all,
            .measured = child->sums.measured >= NEARLY_ALL * child->sums.all,
            .because = because_of(&child->sums, child->sums.all),
        };
        items[i].inlined = list_children(lines, child, &items[i].inlined_count);
        keep_sass(lines, child, &items[i]);
    }
    return items;
}

ht_lines ht_lines_find(const ht_kernel *kernel, const ht_exposure *exposure, ht_cause cause,
                       ht_evidence evidence, ht_arena *arena) {
    if (!exposure->totals[cause])
        return (ht_lines){0};
    ht_arena scratch = {0};
    ht_flow_graph graph = ht_flow_graph_of(kernel, &scratch);
    ht_code_shares shares = ht_code_shares_of(&graph, exposure, cause, evidence, &scratch);
    tree lines = {.kernel = kernel, .scratch = &scratch, .arena = arena};
    double scale = 100 * evidence.resident_share;
    for (uint32_t i = 0; i < kernel->block_count; i++)
        add_block(&lines, &kernel->blocks[i], shares.of_work + graph.first_work[i], scale,
                  evidence.banks_conflict);
    for (uint32_t i = 0; i < kernel->site_count; i++) {
        const ht_site *site = &kernel->sites[i];
        sums span = {.all = shares.of_span[i] * scale, .measured = shares.of_span[i] * scale};
        if (span.all > 0)
            add_sass(&lines, add_chain(&lines, site->frames, site->frame_count, &span, true),
                     site->offset, site->sass);
    }
    ht_lines found = {.known = kernel->file_count, .attributed_pct = lines.root.sums.all};
    found.items = list_children(&lines, &lines.root, &found.count);
    found.because = because_of(&lines.code, lines.code.all + shares.unexplained * scale);
    if (lines.code.by_because[found.because] < TELLING_PCT)
        found.because = HT_BECAUSE_UNKNOWN;
    ht_arena_free(&scratch);
    return found;
}
