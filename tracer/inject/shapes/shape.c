#include "inject/shapes/shape.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "inject/device/arguments.h"
#include "inject/host/host.h"
#include "inject/host/output.h"
#include "inject/host/stalls.h"
#include "inject/shapes/family.h"
#include "inject/shapes/origin.h"
#include "inject/shapes/shape_set.h"

enum {
    MOST_INTEGERS = 16,
    // An origin is taken at these launches too, so that it is not the warm-up's.
    WARM_LAUNCH = 8,
    LATE_LAUNCH = 64,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the next three
static ht_arena kept;
static ht_map ids, texts;
static ht_known_shape *_Atomic shapes;
static atomic_size_t shape_count;
static _Atomic uint64_t all_gpu_ns;

// With the lock.
static void *keep(const void *items, size_t count, size_t size) {
    void *copy = ht_arena_alloc(&kept, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

static const char *keep_text(const char *text) {
    uint64_t key = text ? ht_hash(text, strlen(text)) | 1 : 0;
    const ht_map_value *known = text ? ht_map_get(&texts, key) : NULL;
    char *copy = text && !known ? ht_arena_strdup(&kept, text) : NULL;
    if (copy)
        ht_map_put(&texts, key, (ht_map_value){.pointer = copy});
    return known ? known->pointer : copy;
}

static void take_origin(ht_known_shape *shape) {
    ht_arena scratch = {0};
    ht_launch_origin taken = ht_origin_take(true, &scratch);
    pthread_mutex_lock(&lock);
    ht_launch_origin origin = {keep_text(taken.nvtx),
                               keep(taken.python, taken.python_count, sizeof *taken.python), 0,
                               keep_text(taken.configuration)};
    for (; origin.python && origin.python_count < taken.python_count; origin.python_count++) {
        ht_python_frame *frame = &origin.python[origin.python_count];
        frame->file = keep_text(frame->file);
        frame->function = keep_text(frame->function);
    }
    shape->origin = keep(&origin, 1, sizeof origin);
    pthread_mutex_unlock(&lock);
    ht_arena_free(&scratch);
    shape->revision++;
}

static uint32_t attribute(CUfunction function, CUfunction_attribute which) {
    int value = 0;
    HT_CU(cuFuncGetAttribute, &value, which, function);
    return (uint32_t)value;
}

static void read_resources(ht_known_shape *shape, const ht_request *request) {
    const ht_context *context = shape->set->context;
    const ht_geometry *geometry = &shape->geometry;
    ht_shape *record = &shape->record;
    CUfunction function = ht_function_of(request->handle);
    memcpy(record->grid, geometry->grid, sizeof record->grid);
    memcpy(record->block, geometry->block, sizeof record->block);
    memcpy(record->cluster, geometry->cluster, sizeof record->cluster);
    record->device = context->device;
    record->dynamic_shared_bytes = geometry->shared_bytes;
    record->static_shared_bytes = attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    record->registers = attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS);
    record->stack_bytes = attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    record->available_sms =
        request->stream ? ht_stream_sm_count(context, request->stream) : context->sm_count;
    record->ctas_per_sm = ht_resident_ctas(function, geometry);
}

static uint32_t read_integers(const ht_known_shape *shape, ht_size_argument *integers) {
    const ht_shape_set *set = shape->set;
    uint32_t count = 0;
    for (uint32_t i = 0; i < set->form.word_count && count < MOST_INTEGERS; i++) {
        const ht_problem_slot *slot = &set->form.slots[i / 2];
        uint32_t offset = set->signature.parameters[slot->argument].offset + slot->offset;
        if (!slot->is_map && !slot->is_noise[i % 2] && ht_word_is_size(shape->words[i]))
            integers[count++] = (ht_size_argument){offset + i % 2 * 4 + 1, shape->words[i]};
    }
    return count;
}

// With the lock. Equal in every process, unless this one has the same kernel in two contexts.
static uint64_t claim_id(uint64_t key) {
    uint64_t id = key | 1;
    while (ht_map_get(&ids, id))
        id += 2;
    ht_map_put(&ids, id, (ht_map_value){0});
    return id;
}

bool ht_shape_describe(ht_known_shape *shape, const ht_request *request, uint64_t key) {
    ht_stall_begin();
    ht_shape_set *set = shape->set;
    ht_shape *record = &shape->record;
    ht_tensor tensors[HT_LIMIT_TENSORS];
    ht_size_argument integers[MOST_INTEGERS];
    ht_scope scope = ht_scope_enter(NULL);
    read_resources(shape, request);
    uint32_t tensor_count =
        ht_arguments_tensors(&set->signature, request, NULL, set->reads->uses_maps, tensors);
    ht_scope_leave(scope);
    if (!ht_family_join(shape))
        return false;
    uint32_t integer_count = read_integers(shape, integers);
    char library[NAME_MAX + 1];
    ht_arguments_library(library);
    pthread_mutex_lock(&lock);
    record->id = claim_id(key);
    record->name = set->name;
    record->library = *library ? keep_text(library) : NULL;
    record->tensors = keep(tensors, tensor_count, sizeof *tensors);
    record->tensor_count = record->tensors ? tensor_count : 0;
    record->integers = keep(integers, integer_count, sizeof *integers);
    record->integer_count = record->integers ? integer_count : 0;
    shape->flags |= set->has_pipeline ? HT_SHAPE_HAS_PIPELINE : 0;
    shape->next = shapes;
    shapes = shape;
    shape_count++;
    pthread_mutex_unlock(&lock);
    take_origin(shape);
    HT_DEBUG("shape %llx of %.80s: grid %u, %u words", (unsigned long long)record->id, set->name,
             record->grid[0], set->form.word_count);
    return true;
}

ht_known_shape *ht_shape_resolve(ht_known_shape *shape) {
    while (shape->same_as)
        shape = shape->same_as;
    return shape;
}

void ht_shape_merge(ht_known_shape *shape, ht_known_shape *into) {
    ht_shape_progress *from = &shape->progress, *to = &into->progress;
    shape->same_as = into;
    to->launches += from->launches;
    to->traced += from->traced;
    to->dropped += from->dropped;
    to->gpu_ns += from->gpu_ns;
    to->timed_launches += from->timed_launches;
    to->counted_launches += from->counted_launches;
    if (!to->counted)
        to->counted = from->counted;
    ht_shape_flag(into, shape->flags);
    shape->revision++;
}

void ht_shape_flag(ht_known_shape *shape, uint32_t flag) {
    if (flag & ~shape->flags) {
        shape->flags |= flag;
        shape->revision++;
    }
}

void ht_shape_launched(ht_known_shape *shape) {
    uint64_t count = ++shape->progress.launches;
    shape->family->progress.launches++;
    bool is_from_earlier_block = count == 1 && ht_options()->block;
    if ((count == WARM_LAUNCH || count == LATE_LAUNCH || is_from_earlier_block) &&
        !shape->progress.has_captured_origin)
        take_origin(shape);
}

void ht_shape_captured(ht_known_shape *shape) {
    if (!shape->progress.has_captured_origin)
        take_origin(shape);
    shape->progress.has_captured_origin = true;
}

void ht_shape_timed(ht_known_shape *shape, uint64_t duration_ns) {
    shape->progress.gpu_ns += duration_ns;
    shape->progress.timed_launches++;
    shape->family->progress.gpu_ns += duration_ns;
    shape->family->progress.timed_launches++;
    all_gpu_ns += duration_ns;
}

double ht_share_of_gpu_time(uint64_t ns) {
    return (double)ns / (double)(all_gpu_ns + 1);
}

size_t ht_shapes_count(void) {
    return shape_count;
}

void ht_shapes_renew(const ht_context *context) {
    all_gpu_ns = 0;
    for (ht_known_shape *shape = shapes; shape; shape = shape->next)
        if (shape->set->context == context) {
            shape->progress = (ht_shape_progress){0};
            shape->family->progress = (struct ht_family_progress){0};
            shape->set->admitted_shapes = shape->set->counter_failures = 0;
            shape->set->is_uncountable = false;
            shape->revision++;
        }
}

static ht_shape record_of(ht_known_shape *shape) {
    const ht_shape_progress *progress = &shape->progress;
    const ht_launch_origin *origin = shape->origin;
    ht_shape record = shape->record;
    record.same_as = shape->same_as ? ht_shape_resolve(shape)->record.id : 0;
    record.flags = shape->flags;
    record.origin = origin ? *origin : record.origin;
    record.launches = progress->launches;
    record.traced = progress->traced;
    record.dropped = progress->dropped;
    record.not_traced = record.dropped || !record.traced ? progress->not_traced : NULL;
    record.counted = progress->counted;
    record.not_counted = record.counted ? NULL : progress->not_counted;
    return record;
}

void ht_shapes_write(bool final) {
    ht_buffer records = {0};
    for (ht_known_shape *shape = shapes; shape; shape = shape->next) {
        uint32_t revision = shape->revision;
        uint64_t launches = shape->progress.launches;
        if (!launches || (revision == shape->written.revision &&
                          (!final || launches == shape->written.launches)))
            continue;
        shape->written.revision = revision;
        shape->written.launches = launches;
        ht_shape record = record_of(shape);
        ht_buffer_append(&records, &record, sizeof record);
    }
    ht_writer_shapes(ht_output_writer(), (const ht_shape *)records.data,
                     records.size / sizeof(ht_shape));
    ht_buffer_free(&records);
}
