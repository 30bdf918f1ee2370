#include "lines/paths.h"

#include <math.h>
#include <string.h>

#include "format/code.h"

enum {
    LARGE_BLOCK = 24, // instructions
    MOST_CHOICES = 6,
};

static const double DECISIVE = 1e12, RARE = 1e6; // in instructions

ht_flow_graph ht_flow_graph_of(const ht_kernel *kernel, ht_arena *arena) {
    ht_flow_graph graph = {kernel, HT_NEW(arena, uint32_t, kernel->block_count),
                           HT_NEW(arena, uint32_t, kernel->site_count),
                           HT_NEW(arena, uint32_t, kernel->block_count + 1),
                           HT_NEW(arena, bool, kernel->loop_count + 1)};
    memset(graph.block_of, 0xff, kernel->site_count * sizeof *graph.block_of);
    memset(graph.turns_unseen + 1, true, kernel->loop_count);
    for (uint32_t i = 0; i < kernel->block_count; i++) {
        const ht_block *block = &kernel->blocks[i];
        const ht_site *site = ht_block_site(kernel, block);
        graph.site_of[i] = site ? (uint32_t)(site - kernel->sites) : HT_NONE;
        graph.first_work[i + 1] = graph.first_work[i] + block->work_count;
        if (!site)
            continue;
        graph.block_of[graph.site_of[i]] = i;
        if (site->flags & HT_SITE_PROBED)
            for (uint32_t loop = block->loop; graph.turns_unseen[loop];
                 loop = kernel->loops[loop - 1].parent)
                graph.turns_unseen[loop] = false;
    }
    return graph;
}

typedef struct node {
    bool seen;
    uint32_t tried, position;
    uint32_t from; // on the best path so far
    double score;
} node;

typedef struct search {
    const ht_flow_graph *graph;
    const ht_block *start; // its successors are where paths begin
    uint32_t to;
    node *nodes;     // by block
    uint32_t *order; // each block comes after all that lie beyond it
    uint32_t count;
    ht_arena *arena;
    bool is_piece; // it begins or ends at a mark
} search;

static const ht_site *site_ending(const search *find, uint32_t block) {
    uint32_t site = find->graph->site_of[block];
    return site == HT_NONE ? NULL : &find->graph->kernel->sites[site];
}

static bool is_goal(const search *find, uint32_t block) {
    const ht_site *site = site_ending(find, block);
    return site && (find->to == HT_NONE ? site->kind == HT_SITE_EXIT
                                        : find->graph->site_of[block] == find->to);
}

static uint32_t onward_count(const search *find, uint32_t block) {
    const ht_site *site = site_ending(find, block);
    bool stops = site && (site->flags & (HT_SITE_PROBED | HT_SITE_GUARDED)) == HT_SITE_PROBED &&
                 (site->kind != HT_SITE_MARK || find->is_piece);
    return stops ? 0 : find->graph->kernel->blocks[block].next_count;
}

static void order_from(search *find, uint32_t next, uint32_t *stack) {
    for (uint32_t depth = 0;;) {
        if (next != HT_NONE && !find->nodes[next].seen) {
            find->nodes[next].seen = true;
            stack[depth++] = next;
        }
        if (!depth)
            return;
        uint32_t block = stack[depth - 1];
        node *at = &find->nodes[block];
        next = HT_NONE;
        if (at->tried < onward_count(find, block)) {
            next = find->graph->kernel->blocks[block].next[at->tried++].block;
        } else {
            at->position = find->count;
            find->order[find->count++] = stack[--depth];
        }
    }
}

// Paths are scored by their instructions, times `sign`, and `chosen` outweighs them all.
typedef struct taste {
    double sign;
    uint32_t chosen;
} taste;

// A call that can be skipped is a slow path, such as a division's or an assertion's.
static double score_of(const search *find, uint32_t index, taste liking) {
    const ht_block *block = &find->graph->kernel->blocks[index];
    double score = liking.sign * (block->instructions - (index == liking.chosen ? DECISIVE : 0));
    for (uint32_t i = 0; i < block->work_count; i++)
        score -= block->work[i].kind == HT_WORK_CALL ? RARE : 0;
    return score;
}

static void extend(search *find, uint32_t from, uint32_t block, taste liking) {
    double score = (from == HT_NONE ? 0 : find->nodes[from].score) + score_of(find, block, liking);
    if (score > find->nodes[block].score) {
        find->nodes[block].score = score;
        find->nodes[block].from = from;
    }
}

static ht_path best_path(search *find, taste liking) {
    for (uint32_t i = 0; i < find->count; i++)
        find->nodes[find->order[i]].score = -INFINITY;
    for (uint32_t i = 0; i < find->start->next_count; i++)
        extend(find, HT_NONE, find->start->next[i].block, liking);
    uint32_t last = HT_NONE;
    for (uint32_t position = find->count; position--;) {
        uint32_t block = find->order[position];
        if (is_goal(find, block) &&
            (last == HT_NONE || find->nodes[block].score > find->nodes[last].score))
            last = block;
        for (uint32_t i = 0; i < onward_count(find, block); i++) {
            uint32_t next = find->graph->kernel->blocks[block].next[i].block;
            if (find->nodes[next].position < position) // no way back
                extend(find, block, next, liking);
        }
    }
    ht_path path = {0};
    for (uint32_t at = last; at != HT_NONE; at = find->nodes[at].from)
        path.count++;
    path.blocks = HT_NEW(find->arena, uint32_t, path.count);
    for (uint32_t at = last, left = path.count; left; at = find->nodes[at].from)
        path.blocks[--left] = at;
    return path;
}

static void add_path(search *find, ht_paths *paths, taste liking) {
    ht_path path = best_path(find, liking);
    bool is_new = path.count;
    for (uint32_t i = 0; is_new && i < paths->count; i++)
        is_new = paths->items[i].count != path.count ||
                 memcmp(paths->items[i].blocks, path.blocks, path.count * sizeof *path.blocks) != 0;
    if (is_new)
        *HT_PUSH(find->arena, paths->items, paths->count) = path;
}

// The largest block that is not yet `settled`, or HT_NONE.
static uint32_t next_choice(const search *find, bool *settled) {
    const ht_block *blocks = find->graph->kernel->blocks;
    uint32_t largest = HT_NONE;
    for (const uint32_t *block = find->order; block < find->order + find->count; block++)
        if (!settled[*block] && blocks[*block].instructions >= LARGE_BLOCK &&
            (largest == HT_NONE || blocks[*block].instructions > blocks[largest].instructions))
            largest = *block;
    if (largest != HT_NONE)
        settled[largest] = true;
    return largest;
}

// Those from which no path leads to the goal, and those that every path has.
static bool *settled_blocks(const search *find, ht_path shortest) {
    const ht_kernel *kernel = find->graph->kernel;
    bool *settled = HT_NEW(find->arena, bool, kernel->block_count);
    for (uint32_t position = 0; position < find->count; position++) {
        uint32_t block = find->order[position];
        settled[block] = !is_goal(find, block);
        for (uint32_t i = 0; i < onward_count(find, block); i++) {
            uint32_t next = kernel->blocks[block].next[i].block;
            settled[block] &= find->nodes[next].position >= position || settled[next];
        }
    }
    for (uint32_t i = 0; i < shortest.count; i++)
        settled[shortest.blocks[i]] = true;
    return settled;
}

ht_paths ht_paths_between(const ht_flow_graph *graph, uint32_t from, uint32_t to, ht_arena *arena) {
    const ht_kernel *kernel = graph->kernel;
    ht_paths paths = {0};
    if (!kernel->block_count || (from != HT_NONE && graph->block_of[from] == HT_NONE))
        return paths;
    const ht_block entry = {.next = &(ht_successor){0}, .next_count = 1};
    search find = {graph,
                   from == HT_NONE ? &entry : &kernel->blocks[graph->block_of[from]],
                   to,
                   HT_NEW(arena, node, kernel->block_count),
                   HT_NEW(arena, uint32_t, kernel->block_count),
                   .arena = arena,
                   .is_piece = ht_is_mark(kernel, from) || ht_is_mark(kernel, to)};
    uint32_t *stack = HT_NEW(arena, uint32_t, kernel->block_count);
    for (uint32_t i = 0; i < find.start->next_count; i++)
        order_from(&find, find.start->next[i].block, stack);
    add_path(&find, &paths, (taste){-1, HT_NONE});
    if (!paths.count)
        return paths;
    add_path(&find, &paths, (taste){1, HT_NONE});
    bool *settled = settled_blocks(&find, paths.items[0]);
    for (uint32_t left = MOST_CHOICES, block;
         left && (block = next_choice(&find, settled)) != HT_NONE; left--) {
        add_path(&find, &paths, (taste){-1, block});
        add_path(&find, &paths, (taste){1, block});
    }
    return paths;
}
