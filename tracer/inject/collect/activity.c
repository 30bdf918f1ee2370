#include "inject/collect/activity.h"

#include <stdlib.h>

#include "inject/collect/graph_spans.h"
#include "inject/collect/heartbeat.h"
#include "inject/device/context.h"
#include "inject/host/host.h"
#include "inject/host/output.h"

enum {
    BUFFER_BYTES = 1 << 20,
    MAX_WAITING_BUFFERS = 256,
    HIDDEN_STRETCHES = 64,
    FAULTY_VERSION = 130000, // CUDA 13.0 before Update 1
    MAX_TAGS = 1 << 21,
    TAG_FLAGS = HT_ACTIVITY_TRACED | HT_ACTIVITY_COUNTED,
    HIDDEN_EXTRAS = 0x7fffffff, // in place of a graph node
};

static const CUpti_ActivityKind KINDS[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
    CUPTI_ACTIVITY_KIND_MEMCPY,
    CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET,
};

typedef struct stretch {
    uint32_t device;
    uint64_t start_ns, end_ns;
} stretch;

typedef struct record_buffer {
    struct record_buffer *next;
    size_t size;
    _Alignas(8) uint8_t bytes[BUFFER_BYTES];
} record_buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static record_buffer *waiting, **waiting_end = &waiting;
static size_t waiting_count;
static ht_map lent; // a client that came before us may have left CUPTI a buffer of its own
static ht_map tags; // a shape's address, with flags in its low bits
static ht_map node_tags;

// The worker's. The newest few, since their records come within a moment.
static stretch hidden[HIDDEN_STRETCHES];
static size_t hidden_count;

// Held while asking CUPTI for records, so that we never flush them to another client.
static pthread_mutex_t control = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool recording;
static bool is_switched_off;
static atomic_bool drops_tags;

static void CUPTIAPI lend_buffer(uint8_t **bytes, size_t *size, size_t *max_records) {
    record_buffer *buffer = malloc(sizeof *buffer);
    pthread_mutex_lock(&lock);
    if (buffer && !ht_map_put(&lent, (uintptr_t)buffer->bytes, (ht_map_value){.pointer = buffer})) {
        free(buffer);
        buffer = NULL;
    }
    pthread_mutex_unlock(&lock);
    *bytes = buffer ? buffer->bytes : NULL;
    *size = buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
}

static void note_dropped(void) {
    ht_post_note(HT_NOTE_GAP, NULL,
                 "the timeline lacks some kernels and copies, which came faster than they could "
                 "be written");
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *bytes,
                                 size_t capacity, size_t size) {
    (void)capacity;
    size_t dropped = 0;
    ht_cuda_api.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    pthread_mutex_lock(&lock);
    const ht_map_value *loan = ht_map_get(&lent, (uintptr_t)bytes);
    record_buffer *buffer = loan ? loan->pointer : NULL;
    ht_map_remove(&lent, (uintptr_t)bytes);
    bool kept = buffer && size && waiting_count < MAX_WAITING_BUFFERS;
    if (kept) {
        buffer->next = NULL;
        buffer->size = size;
        *waiting_end = buffer;
        waiting_end = &buffer->next;
        waiting_count++;
    }
    pthread_mutex_unlock(&lock);
    if (!kept)
        free(buffer);
    if (dropped || (size && !kept))
        note_dropped();
}

bool ht_activity_start(void) {
    if (ht_options_are_paused())
        return true;
    pthread_mutex_lock(&control);
    bool ok = HT_CUPTI(cuptiActivityRegisterCallbacks, lend_buffer, take_buffer);
    recording = ok;
    for (size_t i = 0; ok && !is_switched_off && i < HT_COUNT(KINDS); i++)
        ok = HT_CUPTI(cuptiActivityEnable, KINDS[i]);
    pthread_mutex_unlock(&control);
    return ok;
}

void ht_activity_stop(void) {
    pthread_mutex_lock(&control);
    if (recording) {
        for (size_t i = 0; !is_switched_off && i < HT_COUNT(KINDS); i++)
            HT_CUPTI(cuptiActivityDisable, KINDS[i]);
        HT_CUPTI(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    }
    recording = false;
    pthread_mutex_unlock(&control);
}

// That version can crash in a flush, so there CUPTI is left to hand over its buffers as they fill.
// It can also deadlock when records are turned off.
static bool is_sound_version(void) {
    uint32_t version = 0;
    return !HT_CUPTI(cuptiGetVersion, &version) || version != FAULTY_VERSION;
}

bool ht_activity_switch(bool on) {
    if (!on && !is_sound_version())
        return false;
    pthread_mutex_lock(&control);
    drops_tags = drops_tags && !on;
    for (size_t i = 0; recording && is_switched_off == on && i < HT_COUNT(KINDS); i++)
        if (on)
            HT_CUPTI(cuptiActivityEnable, KINDS[i]);
        else
            HT_CUPTI(cuptiActivityDisable, KINDS[i]);
    drops_tags = is_switched_off = !on;
    pthread_mutex_unlock(&control);
    return true;
}

void ht_activity_expect_records(void) {
    drops_tags = false;
}

void ht_activity_request(bool forced) {
    pthread_mutex_lock(&control);
    if (recording && (forced || is_sound_version()))
        HT_CUPTI(cuptiActivityFlushAll, forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    pthread_mutex_unlock(&control);
}

void ht_activity_tag(uint32_t correlation, uint32_t graph_node, ht_known_shape *shape,
                     uint32_t flags) {
    if (!recording || (drops_tags && !flags))
        return;
    pthread_mutex_lock(&lock);
    // Only tags whose records were dropped can pile up.
    if (tags.count >= MAX_TAGS)
        ht_map_clear(&tags);
    ht_map_put(&tags, ht_work_key(correlation, graph_node),
               (ht_map_value){.number = (uintptr_t)shape | flags});
    pthread_mutex_unlock(&lock);
}

bool ht_activity_tag_node(uint64_t id, ht_known_shape *shape) {
    pthread_mutex_lock(&lock);
    bool is_kept =
        node_tags.count < MAX_TAGS && ht_map_put(&node_tags, id, (ht_map_value){.pointer = shape});
    pthread_mutex_unlock(&lock);
    return is_kept;
}

static uint64_t take_tag(uint32_t correlation, uint32_t graph_node, uint64_t node_id) {
    pthread_mutex_lock(&lock);
    const ht_map_value *found = ht_map_get(&tags, ht_work_key(correlation, graph_node));
    if (!found && node_id)
        found = ht_map_get(&node_tags, node_id);
    uint64_t tag = found ? found->number : 0;
    ht_map_remove(&tags, ht_work_key(correlation, graph_node));
    pthread_mutex_unlock(&lock);
    return tag;
}

void ht_activity_untag(uint32_t correlation, uint32_t graph_node) {
    take_tag(correlation, graph_node, 0);
}

void ht_activity_hide_extras(uint32_t correlation) {
    ht_activity_tag(correlation, HIDDEN_EXTRAS, NULL, HT_ACTIVITY_TRACED);
}

static bool is_hidden_extra(const ht_activity *item) {
    pthread_mutex_lock(&lock);
    bool is_hidden =
        !item->graph_node && ht_map_get(&tags, ht_work_key(item->correlation, HIDDEN_EXTRAS));
    pthread_mutex_unlock(&lock);
    return is_hidden;
}

void ht_activity_hide_stretch(uint32_t device, uint64_t start_ns, uint64_t end_ns) {
    hidden[hidden_count++ % HIDDEN_STRETCHES] = (stretch){device, start_ns, end_ns};
}

static bool is_in_hidden_stretch(const ht_activity *item) {
    for (const stretch *at = hidden; at < hidden + HT_MIN(hidden_count, HIDDEN_STRETCHES); at++)
        if (item->device == at->device && item->start_ns >= at->start_ns &&
            item->end_ns <= at->end_ns)
            return true;
    return false;
}

uint32_t ht_activity_graph_node(uint64_t id) {
    // CUPTI puts the graph's number over the node's. A graph launch may span a few graphs.
    return id ? ((uint32_t)(id >> 32) % 1024 << 20) + (uint32_t)id % (1U << 20) + 1 : 0;
}

static const char *copy_name(uint8_t kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return "host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return "device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return "host to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return "peer to peer";
    default: return "device to device";
    }
}

// Later versions of each record only add fields at its end.
#define COMMON_FIELDS(record)                                                                      \
    .start_ns = (record)->start, .end_ns = (record)->end, .correlation = (record)->correlationId,  \
    .graph_node = ht_activity_graph_node((record)->graphNodeId), .device = (record)->deviceId,     \
    .stream = (record)->streamId

static void apply_tag(uint64_t tag, ht_activity *item) {
    ht_known_shape *shape = (ht_known_shape *)(uintptr_t)(tag & ~(uint64_t)TAG_FLAGS);
    item->flags = tag & TAG_FLAGS;
    if (!shape)
        return;
    shape = ht_shape_resolve(shape);
    item->size_or_shape = shape->record.id;
    if (item->start_ns && item->end_ns > item->start_ns)
        ht_shape_timed(shape, item->end_ns - item->start_ns);
}

static bool convert(const CUpti_Activity *record, ht_activity *item) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const CUpti_ActivityKernel9 *kernel = (const void *)record;
        *item = (ht_activity){HT_ACTIVITY_KERNEL, .name = kernel->name ? kernel->name : "",
                              COMMON_FIELDS(kernel)};
        uint64_t tag = take_tag(kernel->correlationId, item->graph_node, kernel->graphNodeId);
        apply_tag(tag, item);
        if (!tag && is_hidden_extra(item))
            return false;
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CUpti_ActivityMemcpy5 *copy = (const void *)record;
        *item = (ht_activity){HT_ACTIVITY_COPY, .name = copy_name(copy->copyKind),
                              .size_or_shape = copy->bytes, COMMON_FIELDS(copy)};
        if (is_hidden_extra(item))
            return false;
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const CUpti_ActivityMemcpyPtoP4 *copy = (const void *)record;
        *item = (ht_activity){HT_ACTIVITY_COPY, .name = copy_name(copy->copyKind),
                              .size_or_shape = copy->bytes, COMMON_FIELDS(copy)};
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset4 *set = (const void *)record;
        *item = (ht_activity){HT_ACTIVITY_MEMSET, .name = "memset", .size_or_shape = set->bytes,
                              COMMON_FIELDS(set)};
    } else {
        return false;
    }
    if (!item->flags && is_in_hidden_stretch(item))
        return false;
    // A forced flush also delivers work that has not ended.
    return item->start_ns && item->end_ns >= item->start_ns && !ht_stream_is_own(item->stream);
}

static void write_buffer(record_buffer *buffer, void (*ended)(uint64_t, uint32_t)) {
    ht_buffer items = {0};
    CUpti_Activity *record = NULL;
    while (ht_cuda_api.cuptiActivityGetNextRecord(buffer->bytes, buffer->size, &record) ==
           CUPTI_SUCCESS) {
        ht_activity item;
        if (!convert(record, &item))
            continue;
        ht_buffer_append(&items, &item, sizeof item);
        if (item.graph_node)
            ht_graph_spans_add(&item);
        if (item.flags & HT_ACTIVITY_TRACED) {
            HT_DEBUG("correlation %llu, node %x took %llu ns", (unsigned long long)item.correlation,
                     item.graph_node, (unsigned long long)(item.end_ns - item.start_ns));
            ended(item.correlation, item.graph_node);
        }
    }
    if (items.size)
        ht_writer_activities(ht_output_writer(), (const ht_activity *)items.data,
                             items.size / sizeof(ht_activity));
    ht_buffer_free(&items);
}

void ht_activity_write(void (*ended)(uint64_t correlation, uint32_t graph_node)) {
    pthread_mutex_lock(&lock);
    record_buffer *buffer = waiting;
    waiting = NULL;
    waiting_end = &waiting;
    waiting_count = 0;
    pthread_mutex_unlock(&lock);
    if (buffer)
        ht_graph_spans_post(false);
    while (buffer) {
        record_buffer *next = buffer->next;
        write_buffer(buffer, ended);
        ht_heartbeat();
        free(buffer);
        buffer = next;
    }
}
