#include "summary/origin.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "summary/say.h"

enum {
    MOST_SIZES = 3, // of a kernel's integer arguments
    MOST_PACKAGE_FILES = 3,
};

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// In an installed package, other than those that every model's launches pass through.
static bool is_models(const char *path) {
    static const char *const frameworks[] = {"torch/", "triton/", "jax/", "cupy/", "tensorflow/"};
    const char *package = strstr(path, "-packages/");
    for (size_t i = 0; package && i < HT_COUNT(frameworks); i++)
        if (!strncmp(package + strlen("-packages/"), frameworks[i], strlen(frameworks[i])))
            return false;
    return package;
}

static void tell_frames(ht_told_origin *told, const ht_launch_origin *origin, ht_arena *arena) {
    for (uint32_t i = 0; i < origin->python_count; i++) {
        const ht_python_frame *frame = &origin->python[i];
        const char *line = HT_SAY(arena, "%s:%u", base_name(frame->file), frame->line);
        const char *text = HT_SAY(arena, "%s %s", line, frame->function);
        if (frame->is_users)
            *HT_PUSH(arena, told->python, told->python_count) = text;
        else
            *HT_PUSH(arena, told->packages, told->package_count) = text;
        if (frame->is_users && !told->line)
            told->line = line;
        if (!told->line && !told->model_line && is_models(frame->file))
            told->model_line = line;
    }
}

static ht_dimensions dimensions_of(const ht_tensor *map) {
    ht_dimensions shape = {map->rank, {0}};
    while (shape.rank > 2 && map->extents[shape.rank - 1] == 1)
        shape.rank--;
    for (uint32_t i = 0; i < shape.rank; i++)
        shape.extents[i] = map->extents[shape.rank - 1 - i];
    return shape;
}

static const char *joined(const uint64_t *numbers, size_t count, ht_arena *arena) {
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = HT_SAY(arena, "%s%s%" PRIu64, text, i ? "x" : "", numbers[i]);
    return text;
}

static bool has_sides(const uint64_t sides[2], uint64_t a, uint64_t b) {
    return (sides[0] == a && sides[1] == b) || (sides[0] == b && sides[1] == a);
}

// Two matrices, or batches of them, share a side, K. A third, if there is one, has their other
// sides, and may have a layer for each part of a split K.
static void find_product(ht_told_origin *told) {
    const ht_dimensions *shapes = told->shapes;
    size_t count = HT_MIN(told->shape_count, (size_t)3);
    const uint64_t *matrices[3];
    for (size_t i = 0; i < count; i++) {
        if (shapes[i].rank != 2 && shapes[i].rank != 3)
            return;
        matrices[i] = shapes[i].extents + shapes[i].rank - 2;
    }
    for (int sides = 3; count > 1 && sides >= 0 && !told->product[0]; sides--) { // innermost first
        int first = sides >> 1, second = sides & 1;
        uint64_t k = matrices[0][first], m = matrices[0][!first], n = matrices[1][!second];
        // Two alike may as well be a copy's source and destination.
        if (k != matrices[1][second] || (count > 2 ? !has_sides(matrices[2], m, n) : m == n))
            continue;
        told->product[0] = HT_MAX(shapes[0].rank > 2 ? shapes[0].extents[0] : 1,
                                  shapes[1].rank > 2 ? shapes[1].extents[0] : 1);
        told->product[1] = count > 2 ? matrices[2][0] : HT_MIN(m, n);
        told->product[2] = m + n - told->product[1];
        told->product[3] = k;
    }
}

static void tell_tensors(ht_told_origin *told, const ht_tensor *tensors, uint32_t count,
                         ht_arena *arena) {
    for (uint32_t i = 0; i < count; i++) {
        bool is_new = tensors[i].is_map && tensors[i].address;
        for (uint32_t j = 0; j < i && is_new; j++)
            is_new = !tensors[j].is_map || tensors[j].address != tensors[i].address ||
                     tensors[j].bytes != tensors[i].bytes;
        if (is_new)
            *HT_PUSH(arena, told->shapes, told->shape_count) = dimensions_of(&tensors[i]);
    }
    find_product(told);
}

static double elements_of(const ht_dimensions *shape) {
    double elements = 1;
    for (uint32_t i = 0; i < shape->rank; i++)
        elements *= (double)shape->extents[i];
    return elements;
}

static const char *problem_of(const ht_told_origin *told, const ht_shape *shape,
                              const uint32_t grid[3], ht_arena *arena) {
    if (told->product[0])
        return told->product[0] > 1 ? joined(told->product, 4, arena)
                                    : joined(told->product + 1, 3, arena);
    const ht_dimensions *largest = told->shapes;
    for (size_t i = 1; i < told->shape_count; i++)
        largest = elements_of(&told->shapes[i]) > elements_of(largest) ? &told->shapes[i] : largest;
    if (largest)
        return joined(largest->extents, largest->rank, arena);
    // Triton's scalars are the user's own, and the sizes come first.
    const char *sizes = "";
    for (uint32_t i = 0;
         shape && told->configuration && i < HT_MIN(shape->integer_count, MOST_SIZES); i++)
        sizes = HT_SAY(arena, "%s%s%u", sizes, i ? "," : "", shape->integers[i].value);
    if (*sizes)
        return HT_SAY(arena, "(%s)", sizes);
    size_t axes = grid[2] > 1 ? 3 : grid[1] > 1 ? 2 : 1;
    return HT_SAY(arena, "grid %s", joined((uint64_t[]){grid[0], grid[1], grid[2]}, axes, arena));
}

static ht_told_origin tell(const ht_launch_origin *origin, const char *library, ht_arena *arena) {
    ht_told_origin told = {origin->nvtx, origin->configuration, .library = library};
    tell_frames(&told, origin, arena);
    return told;
}

ht_told_origin ht_origin_of_launch(const ht_traced_launch *traced, ht_arena *arena) {
    const ht_launch *launch = &traced->launch;
    ht_told_origin told = tell(&launch->origin, launch->library, arena);
    tell_tensors(&told, launch->tensors, launch->tensor_count, arena);
    told.problem = problem_of(&told, traced->shape, launch->grid, arena);
    return told;
}

ht_told_origin ht_origin_of_shape(const ht_shape *shape, ht_arena *arena) {
    ht_told_origin told = tell(&shape->origin, shape->library, arena);
    tell_tensors(&told, shape->tensors, shape->tensor_count, arena);
    told.problem = problem_of(&told, shape, shape->grid, arena);
    return told;
}

static const char *append(const char *text, const char *separator, const char *more,
                          ht_arena *arena) {
    return !more ? text : text ? HT_SAY(arena, "%s%s%s", text, separator, more) : more;
}

// A framework's frames come back to the same few files, and the first of each file says most.
static const char *through_packages(const ht_told_origin *origin, ht_arena *arena) {
    const char *text = NULL;
    for (size_t i = 0, shown = 0; i < origin->package_count && shown < MOST_PACKAGE_FILES; i++) {
        const char *frame = origin->packages[i];
        size_t file = strcspn(frame, ":") + 1, earlier = 0;
        while (earlier < i && strncmp(origin->packages[earlier], frame, file) != 0)
            earlier++;
        if (earlier < i)
            continue;
        text = append(text, ", ", HT_SAY(arena, "%.*s", (int)strcspn(frame, " "), frame), arena);
        shown++;
    }
    return text ? HT_SAY(arena, "through %s", text) : NULL;
}

const char *ht_origin_sentence(const ht_told_origin *origin, ht_arena *arena) {
    const char *text = origin->python_count ? origin->python[0] : NULL;
    text = append(text, ", ", through_packages(origin, arena), arena);
    text = append(text, "; ", origin->nvtx ? HT_SAY(arena, "in %s", origin->nvtx) : NULL, arena);
    return append(text, "; ", origin->configuration, arena);
}

// Sides of 1 and their order say only how a kernel walks the tensor.
static uint64_t fingerprint(const ht_told_origin *origin) {
    uint64_t sum = 0;
    for (const ht_dimensions *shape = origin->shapes; shape < origin->shapes + origin->shape_count;
         shape++) {
        uint64_t own = 0;
        for (uint32_t i = 0; i < shape->rank; i++)
            own += shape->extents[i] > 1 ? ht_hash(&shape->extents[i], sizeof *shape->extents) : 0;
        sum += ht_hash(&own, sizeof own);
    }
    return sum;
}

bool ht_same_problem(const ht_told_origin *a, const ht_told_origin *b) {
    if (a->product[0] && b->product[0])
        return a->product[0] == b->product[0] && a->product[3] == b->product[3] &&
               has_sides(a->product + 1, b->product[1], b->product[2]);
    return a->shape_count && b->shape_count && fingerprint(a) == fingerprint(b);
}
