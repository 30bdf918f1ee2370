// A launch that is new in any word starts a shape, until the kernel shows why so many are new:
// - a word that changes with every launch, such as a counter, is then ignored;
// - sizes that creep, such as a cache's length, are then taken a few percent at a time;
// - failing both, launches past a limit share one mixed shape.
// A problem that keeps coming back gets a shape of its own after all.
#include "inject/shapes/shape_set.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "format/kin.h"
#include "inject/shapes/budget.h"

enum {
    EVIDENCE = 8, // shapes, or repeats
    AMPLE_EVIDENCE = 32,
    MOST_OF_A_KERNEL = 128,
    MOST_FOR_NEW_PROBLEMS = 1 << 13, // in the process
    MOST_SHAPES = 1 << 15,
    MOST_KEYS = 1 << 14,
};

typedef struct launch {
    ht_geometry geometry;
    uint32_t words[HT_MOST_PROBLEM_WORDS];
} launch;

static bool read_signature(CUfunction function, ht_signature *signature) {
    ht_buffer list = {0};
    size_t offset, size;
    for (size_t i = 0; ht_cuda_api.cuFuncGetParamInfo(function, i, &offset, &size) == CUDA_SUCCESS;
         i++)
        ht_buffer_append(&list, &(ht_parameter){(uint32_t)offset, (uint32_t)size},
                         sizeof(ht_parameter));
    signature->parameters = (ht_parameter *)list.data;
    signature->count = (uint32_t)(list.size / sizeof(ht_parameter));
    return !list.failed;
}

ht_shape_set *ht_shape_set_get(ht_context *context, CUfunction function, const char *name,
                               uint64_t code, const ht_parameter_reads *reads) {
    ht_signature signature;
    bool is_read = read_signature(function, &signature);
    // Parameters that are never used can differ where the code does not.
    if (is_read && signature.count)
        code ^= ht_hash(signature.parameters, signature.count * sizeof *signature.parameters);
    const ht_map_value *known = ht_map_get(&context->kernels.sets_by_code, code | 1);
    size_t name_bytes = strlen(name) + 1;
    ht_shape_set *set =
        is_read && !known ? calloc(1, sizeof *set + sizeof *reads + name_bytes) : NULL;
    if (!set ||
        !ht_map_put(&context->kernels.sets_by_code, code | 1, (ht_map_value){.pointer = set})) {
        free(signature.parameters);
        free(set);
        return is_read && known ? known->pointer : NULL;
    }
    set->signature = signature;
    set->context = context;
    set->code = code;
    set->reads = memcpy(set + 1, reads, sizeof *reads);
    set->name = memcpy((char *)(set + 1) + sizeof *reads, name, name_bytes);
    for (int axis = 0; axis < 3; axis++) {
        int size = 0;
        HT_CU(cuFuncGetAttribute, &size, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis, function);
        set->cluster[axis] = (uint32_t)HT_MAX(size, 1);
    }
    return set;
}

static ht_likeness compare_geometries(const ht_geometry *a, const ht_geometry *b) {
    if (!memcmp(a, b, sizeof *a))
        return HT_SAME;
    bool is_near = ht_grids_are_near(a->grid, b->grid) && a->shared_bytes == b->shared_bytes &&
                   !memcmp(a->block, b->block, sizeof a->block) &&
                   !memcmp(a->cluster, b->cluster, sizeof a->cluster);
    return is_near ? HT_NEAR : HT_UNLIKE;
}

static ht_likeness compare(const ht_known_shape *shape, const ht_geometry *geometry,
                           const uint32_t *words) {
    ht_likeness outer =
        shape->is_exact ? HT_UNLIKE : compare_geometries(&shape->geometry, geometry);
    ht_likeness inner = outer ? ht_problems_compare(&shape->set->form, shape->words, words) : outer;
    return HT_MIN(outer, inner);
}

// Finds the most alike of the recent shapes, and counts those that are near.
static ht_likeness search(ht_shape_set *set, const launch *wanted, ht_known_shape **found,
                          uint32_t *near_count) {
    ht_likeness best = HT_UNLIKE;
    ht_known_shape **link = &set->most_recent, **best_link = NULL;
    for (int seen = 0; *link && seen < MOST_OF_A_KERNEL && best <= HT_NEAR; seen++) {
        ht_likeness likeness = compare(*link, &wanted->geometry, wanted->words);
        *near_count += likeness == HT_NEAR;
        if (likeness > best) {
            best = likeness;
            best_link = link;
        }
        link = &(*link)->less_recent;
    }
    if (best_link) {
        *found = *best_link;
        *best_link = (*found)->less_recent;
        (*found)->less_recent = set->most_recent;
        set->most_recent = *found;
    }
    return best;
}

// Merges into `into` the shapes after it that are at least so alike.
static void absorb(ht_known_shape *into, ht_likeness least) {
    for (ht_known_shape **link = &into->less_recent; *link && !into->is_exact;) {
        ht_known_shape *other = *link;
        if (compare(other, &into->geometry, into->words) < least) {
            link = &other->less_recent;
            continue;
        }
        *link = other->less_recent;
        into->set->count--;
        ht_budget_merge(other, into);
        ht_shape_merge(other, into);
    }
}

static bool has_same_frame(const ht_known_shape *shape, const launch *other) {
    const ht_problem_form *form = &shape->set->form;
    bool is_same = !memcmp(&shape->geometry, &other->geometry, sizeof shape->geometry);
    for (uint32_t i = 0; is_same && i < form->word_count; i++)
        is_same = !form->slots[i / 2].is_map || shape->words[i] == other->words[i];
    return is_same;
}

static uint32_t count_values(const uint32_t *const *problems, uint32_t count, uint32_t word) {
    uint32_t values = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_new = true;
        for (uint32_t j = 0; j < i; j++)
            is_new &= problems[i][word] != problems[j][word];
        values += is_new;
    }
    return values;
}

// From the launches that had this geometry and these tensor maps, and never came again.
static bool learn_noise(ht_shape_set *set, const launch *newest) {
    const uint32_t *problems[AMPLE_EVIDENCE] = {newest->words};
    uint32_t count = 1;
    for (const ht_known_shape *shape = set->most_recent; shape && count < AMPLE_EVIDENCE;
         shape = shape->less_recent)
        if (shape->progress.launches <= 1 && has_same_frame(shape, newest))
            problems[count++] = shape->words;
    bool has_learned = false;
    for (uint32_t word = 0; count >= EVIDENCE && word < set->form.word_count; word++) {
        bool *is_noise = &set->form.slots[word / 2].is_noise[word % 2];
        // Uninitialised words may each have few values, and still never all repeat together.
        if (!*is_noise && (count_values(problems, EVIDENCE, word) == EVIDENCE ||
                           (count == AMPLE_EVIDENCE && count_values(problems, count, word) > 1)))
            has_learned = *is_noise = true;
    }
    for (ht_known_shape *shape = set->most_recent; has_learned && shape; shape = shape->less_recent)
        absorb(shape, HT_SAME_BUT_NOISE);
    return has_learned;
}

static ht_known_shape *create(ht_shape_set *set, const launch *from, const ht_request *request,
                              uint64_t key) {
    size_t word_bytes = set->form.word_count * sizeof *from->words;
    ht_known_shape *shape = calloc(1, sizeof *shape + word_bytes);
    if (!shape)
        return NULL;
    shape->set = set;
    shape->geometry = from->geometry;
    memcpy(shape->words, from->words, word_bytes);
    if (ht_shape_describe(shape, request, key))
        return shape;
    free(shape);
    return NULL;
}

static ht_known_shape *remember(ht_shape_set *set, uint64_t key, ht_known_shape *shape) {
    if (set->by_key.count >= MOST_KEYS)
        ht_map_clear(&set->by_key);
    ht_map_put(&set->by_key, key, (ht_map_value){.pointer = shape});
    return shape;
}

static ht_known_shape *add(ht_shape_set *set, const launch *from, const ht_request *request,
                           uint64_t key, bool is_exact) {
    ht_known_shape *shape = create(set, from, request, key);
    if (!shape)
        return NULL;
    shape->is_exact = is_exact;
    shape->less_recent = set->most_recent;
    set->most_recent = shape;
    set->count++;
    return remember(set, key, shape);
}

static bool keeps_coming_back(ht_shape_set *set, uint64_t key) {
    size_t slot = (key >> 8) % HT_RECENT_PROBLEMS;
    set->recent[slot].repeats = set->recent[slot].key == key ? set->recent[slot].repeats + 1 : 1;
    set->recent[slot].key = key;
    return set->recent[slot].repeats >= EVIDENCE && ht_shapes_count() < MOST_SHAPES;
}

static ht_known_shape *place(ht_shape_set *set, const launch *wanted, const ht_request *request,
                             uint64_t key) {
    ht_known_shape *found = NULL;
    uint32_t near_count = 0;
    bool has_room = set->count < MOST_OF_A_KERNEL &&
                    ht_shapes_count() < (set->count ? MOST_FOR_NEW_PROBLEMS : MOST_SHAPES);
    ht_likeness likeness = search(set, wanted, &found, &near_count);
    if (likeness <= HT_NEAR && has_room && learn_noise(set, wanted)) {
        near_count = 0;
        likeness = search(set, wanted, &found, &near_count);
    }
    if (likeness == HT_NEAR && (set->drifts || near_count + 1 >= EVIDENCE)) {
        if (!set->drifts)
            absorb(found, HT_NEAR);
        set->drifts = true;
        ht_shape_flag(found, HT_SHAPE_VARIES);
        return remember(set, key, found);
    }
    if (likeness == HT_SAME)
        return remember(set, key, found);
    if (likeness != HT_SAME_BUT_NOISE && has_room)
        return add(set, wanted, request, key, false);
    if (keeps_coming_back(set, key))
        return add(set, wanted, request, key, likeness == HT_SAME_BUT_NOISE);
    if (likeness == HT_SAME_BUT_NOISE)
        return found;
    if (!set->mixed && ht_shapes_count() < MOST_SHAPES &&
        (set->mixed = create(set, wanted, request, key)))
        ht_shape_flag(set->mixed, HT_SHAPE_MIXED);
    return set->mixed;
}

ht_known_shape *ht_shape_set_find(ht_shape_set *set, const ht_request *request) {
    if (!set->has_form && !ht_problem_form_make(&set->form, &set->signature, set->reads, request))
        return NULL;
    set->has_form = true;
    launch wanted;
    wanted.geometry = request->geometry;
    for (int axis = 0; axis < 3; axis++)
        wanted.geometry.cluster[axis] = HT_MAX(wanted.geometry.cluster[axis], set->cluster[axis]);
    ht_problem_read(&set->form, &set->signature, request, wanted.words);
    size_t size = offsetof(launch, words) + set->form.word_count * sizeof *wanted.words;
    uint64_t key = (ht_hash(&wanted, size) ^ set->code) | 1;
    const ht_map_value *known = ht_map_get(&set->by_key, key);
    return known ? ht_shape_resolve(known->pointer) : place(set, &wanted, request, key);
}
