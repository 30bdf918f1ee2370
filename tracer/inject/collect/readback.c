#include "inject/collect/readback.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "inject/collect/muting.h"
#include "inject/collect/worker.h"
#include "inject/host/host.h"
#include "inject/host/output.h"
#include "twin/decode.h"
#include "twin/probe_table.h"

static const uint64_t SLOW_COPY = 200 * HT_MILLISECOND;
// --hang-timeout may watch a program for hours. Past this, launches that end are not written.
static const uint64_t MOST_WATCHED_EVENTS = 100000000;

static uint64_t written_events;

enum {
    // A probe may write at the cursor without advancing it.
    CURSOR_MARGIN = 64,
};

// Rows of equal width in device memory. On the host they lie side by side.
typedef struct region {
    uint64_t address;
    size_t pitch, width, rows;
} region;

typedef struct reading {
    ht_flight *flight;
    ht_context *context;
    ht_warp_header *headers;
    ht_buffer events;
    ht_muting muting;
    bool muted_wrongly;
    uint64_t event_count, lost_records;
} reading;

static bool fetch(const ht_context *context, region from) {
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = CU_MEMORYTYPE_DEVICE,
        .srcDevice = from.address,
        .srcPitch = from.pitch,
        .dstMemoryType = CU_MEMORYTYPE_HOST,
        .dstHost = context->staging,
        .dstPitch = from.width,
        .WidthInBytes = from.width,
        .Height = from.rows,
    };
    uint64_t start = ht_steady_ns();
    bool ok = HT_CU(cuMemcpy2DAsync, &copy, context->stream);
    uint64_t queued = ht_steady_ns();
    ok = ok && HT_CU(cuStreamSynchronize, context->stream);
    if (ht_steady_ns() - start > SLOW_COPY)
        HT_DEBUG("a copy waited %.0f ms for the driver and %.0f ms for the GPU",
                 (double)(queued - start) / HT_MILLISECOND,
                 (double)(ht_steady_ns() - queued) / HT_MILLISECOND);
    return ok;
}

// A copy, because a memset is a kernel and would take SMs from the program.
static bool start_zeroing(const ht_context *context, region to) {
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = CU_MEMORYTYPE_HOST,
        .srcHost = context->zeros,
        .srcPitch = to.width,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = to.address,
        .dstPitch = to.pitch,
        .WidthInBytes = to.width,
        .Height = to.rows,
    };
    return HT_CU(cuMemcpy2DAsync, &copy, context->stream);
}

// As many headers from `first` on as can be staged.
static region headers_from(const ht_flight *flight, size_t first) {
    size_t count = HT_MIN(flight->warp_count - first, HT_STAGING_BYTES / sizeof(ht_warp_header));
    size_t bytes = count * sizeof(ht_warp_header);
    return (region){flight->args.headers + first * sizeof(ht_warp_header), bytes, bytes, 1};
}

// A copy is not one instant, so a warp seen during its entry has no lane running either.
static bool has_exited(const ht_warp_header *header) {
    static const uint8_t nobody[sizeof header->running];
    return header->sm_plus_one && header->exit_clock &&
           !memcmp(header->running, nobody, sizeof nobody);
}

static ht_launch_progress progress_of(const ht_warp_header *headers, size_t count) {
    size_t started = 0, exited = 0;
    for (size_t i = 0; i < count; i++) {
        started += headers[i].sm_plus_one != 0;
        exited += has_exited(&headers[i]);
    }
    if (exited == count)
        return HT_OVER;
    return started ? HT_RUNNING : HT_NOT_STARTED;
}

ht_launch_progress ht_readback_peek(const ht_flight *flight) {
    const ht_context *context = flight->target->context;
    if (!fetch(context, headers_from(flight, flight->warp_count - 1)))
        return HT_UNREADABLE;
    return progress_of((const ht_warp_header *)context->staging, 1);
}

static ht_launch_progress read_headers(const reading *read) {
    for (size_t first = 0; first < read->flight->warp_count;) {
        region part = headers_from(read->flight, first);
        if (!fetch(read->context, part))
            return HT_UNREADABLE;
        memcpy(read->headers + first, read->context->staging, part.width);
        first += part.width / sizeof(ht_warp_header);
    }
    return progress_of(read->headers, read->flight->warp_count);
}

static bool zero_headers(const reading *read) {
    for (size_t first = 0; first < read->flight->warp_count;) {
        region part = headers_from(read->flight, first);
        if (!start_zeroing(read->context, part))
            return false;
        first += part.width / sizeof(ht_warp_header);
    }
    return HT_CU(cuStreamSynchronize, read->context->stream);
}

static bool is_selected(const ht_probe_args *args, const ht_warp_header *header) {
    uint32_t sm = header->sm_plus_one - 1;
    return sm < HT_MAX_SMS && args->sms[sm / 32] >> sm % 32 & 1;
}

static bool is_muted(const ht_probe_args *args, size_t slot) {
    return args->muted_warps >> slot % args->warps_per_cta % 32 & 1;
}

// A muted warp still counts its records. Clearly more than those that it repeats means that it no
// longer does; a few more come from a wait that took its slow path.
static bool still_repeats(const reading *read, size_t slot) {
    uint64_t heard = 0;
    size_t first = slot - slot % read->flight->args.warps_per_cta % HT_WARPGROUP_WARPS;
    for (size_t lower = first; lower < slot; lower++)
        heard += is_muted(&read->flight->args, lower) ? 0 : read->headers[lower].record_bytes;
    return read->headers[slot].record_bytes <= heard + heard / 4;
}

static size_t used_bytes(const reading *read, size_t slot) {
    const ht_probe_args *args = &read->flight->args;
    const ht_warp_header *header = &read->headers[slot];
    if (slot >= args->ring_count || !is_selected(args, header) || is_muted(args, slot))
        return 0;
    if (!has_exited(header) || read->flight->launch.detail == HT_DETAIL_FULL)
        return args->ring_bytes;
    return HT_MIN((size_t)header->record_bytes + CURSOR_MARGIN, args->ring_bytes);
}

// The used parts of as many rings from `first` on as can be staged.
static region rings_from(const reading *read, size_t first) {
    const ht_probe_args *args = &read->flight->args;
    region rings = {.address = args->rings + first * args->ring_bytes, .pitch = args->ring_bytes};
    size_t end = first < args->ring_count ? args->ring_count : read->flight->warp_count;
    for (; first + rings.rows < end; rings.rows++) {
        size_t used = (used_bytes(read, first + rings.rows) + 63) & ~(size_t)63;
        size_t width = HT_MAX(rings.width, used);
        if (width * (rings.rows + 1) > HT_STAGING_BYTES)
            break;
        rings.width = width;
    }
    return rings;
}

static void write_warp(reading *read, size_t slot, const uint8_t *ring) {
    const ht_probe_args *args = &read->flight->args;
    const ht_twin *twin = &read->flight->target->twin;
    ht_warp_header header = read->headers[slot];
    if (!has_exited(&header))
        header.running[0] = 1;
    ht_warp warp = {.cta = (uint32_t)(slot / args->warps_per_cta),
                    .warp = (uint16_t)(slot % args->warps_per_cta)};
    const uint32_t *records = used_bytes(read, slot) ? (const uint32_t *)ring : NULL;
    if (!ht_decode_warp(twin, &header, records, args->ring_bytes, &warp, &read->events)) {
        // With no memory for its events, the warp's records count as lost.
        ht_buffer_free(&read->events);
        ht_decode_warp(twin, &header, NULL, args->ring_bytes, &warp, &read->events);
    }
    if (header.sm_plus_one && !is_selected(args, &header)) {
        warp.flags |= HT_WARP_UNSELECTED;
        warp.lost_records = 0;
    } else if (header.sm_plus_one && is_muted(args, slot) && slot < args->ring_count) {
        bool repeats = still_repeats(read, slot);
        warp.flags |= repeats ? HT_WARP_MUTED : 0;
        warp.lost_records = repeats ? 0 : warp.lost_records;
        read->muted_wrongly |= !repeats;
    }
    ht_muting_observe(&read->muting, &twin->kernel, &warp, (const ht_event *)read->events.data);
    ht_writer_warp(ht_output_writer(), &warp, (const ht_event *)read->events.data);
    ht_worker_beat();
    read->event_count += warp.event_count;
    read->lost_records += warp.lost_records;
}

static bool write_warps(reading *read, bool then_zero) {
    for (size_t first = 0; first < read->flight->warp_count;) {
        region rings = rings_from(read, first);
        if (rings.width &&
            (!fetch(read->context, rings) || (then_zero && !start_zeroing(read->context, rings))))
            return false;
        for (size_t row = 0; row < rings.rows; row++)
            write_warp(read, first + row, read->context->staging + row * rings.width);
        first += rings.rows;
    }
    return !then_zero || zero_headers(read);
}

static bool zero_piece(const reading *read) {
    for (size_t first = 0; first < read->flight->warp_count;) {
        region rings = rings_from(read, first);
        if (rings.width && !start_zeroing(read->context, rings))
            return false;
        first += rings.rows;
    }
    return zero_headers(read);
}

static void remember_size(const reading *read) {
    ht_target *target = read->flight->target;
    uint32_t most = HT_MAX(ht_by_shape_get(&target->warp_bytes, read->flight->shape), 1);
    for (size_t slot = 0; slot < read->flight->warp_count; slot++)
        most = HT_MAX(most, ht_ring_demand(&target->twin, read->headers[slot].record_bytes));
    ht_by_shape_set(&target->warp_bytes, read->flight->shape, most);
}

static void remember_muting(reading *read, bool is_whole) {
    uint32_t mutable = ht_muting_finish(&read->muting);
    if (read->muted_wrongly || (is_whole && !read->flight->args.muted_warps))
        ht_by_shape_set(&read->flight->target->muted_warps, read->flight->shape,
                        read->muted_wrongly ? 0 : mutable);
}

static bool write_launch(reading *read, bool is_over) {
    uint64_t start = ht_steady_ns();
    ht_target *target = read->flight->target;
    ht_launch launch = read->flight->launch;
    if (is_over)
        launch.flags &= ~HT_LAUNCH_STUCK;
    else
        launch.flags |= HT_LAUNCH_UNFINISHED;
    ht_output_flush(); // the device comes before its launches
    if (!target->is_written)
        target->trace_index = ht_writer_kernel(ht_output_writer(), &target->twin.kernel);
    target->is_written = true;
    launch.kernel = target->trace_index;
    ht_writer_launch_begin(ht_output_writer(), &launch);
    bool ok = write_warps(read, is_over);
    ht_writer_launch_end(ht_output_writer());
    remember_muting(read, ok && is_over);
    target->traced = true;
    written_events += read->event_count;
    HT_DEBUG("wrote correlation %llu%s in %.1f ms: %llu events, %llu records lost",
             (unsigned long long)launch.correlation, is_over ? "" : ", unfinished,",
             (double)(ht_steady_ns() - start) / HT_MILLISECOND,
             (unsigned long long)read->event_count, (unsigned long long)read->lost_records);
    return ok;
}

static bool is_worth_writing(const ht_flight *flight) {
    if (flight->watch.saved)
        return false;
    if (!ht_options()->hang_timeout_given || written_events < MOST_WATCHED_EVENTS)
        return true;
    ht_post_note(HT_NOTE_GAP, NULL,
                 "after %llu million events, launches were still watched for hangs, but those that "
                 "ended were not kept or checked; choose later ones with -s",
                 (unsigned long long)MOST_WATCHED_EVENTS / 1000000);
    return false;
}

static bool finish_launch(reading *read) {
    remember_size(read);
    return is_worth_writing(read->flight) ? write_launch(read, true) : zero_piece(read);
}

// With no memory for the headers, `read->headers` is NULL.
static ht_launch_progress start_reading(reading *read, ht_flight *flight) {
    *read = (reading){
        .flight = flight,
        .context = flight->target->context,
        .headers = calloc(flight->warp_count, sizeof(ht_warp_header)),
    };
    return read->headers ? read_headers(read) : HT_RUNNING;
}

static void end_reading(reading *read) {
    free(read->headers);
    ht_buffer_free(&read->events);
}

ht_launch_progress ht_readback_collect(ht_flight *flight, bool even_if_running) {
    reading read;
    ht_launch_progress progress = start_reading(&read, flight);
    // The copy that first shows the last exit may hold older values in that header's other fields.
    if (progress == HT_OVER)
        progress = read_headers(&read);
    bool ok = true;
    if (progress == HT_OVER)
        ok = finish_launch(&read);
    else if (progress == HT_RUNNING && even_if_running && read.headers && !flight->watch.saved)
        ok = write_launch(&read, false);
    end_reading(&read);
    return ok ? progress : HT_UNREADABLE;
}

bool ht_readback_save(ht_flight *flight) {
    reading read;
    bool saved =
        start_reading(&read, flight) == HT_RUNNING && read.headers && write_launch(&read, false);
    end_reading(&read);
    return saved;
}

static bool hash_piece(const reading *read, uint64_t *hash) {
    // A retry loop may write an operand and a parity by turns, and with no ring both go here.
    for (size_t slot = 0; slot < read->flight->warp_count; slot++)
        if (!(read->headers[slot].sink & (1 | HT_LONG_STAMP_TAG)))
            read->headers[slot].sink = 0;
    *hash = ht_hash(read->headers, read->flight->warp_count * sizeof *read->headers);
    for (size_t first = 0; first < read->flight->warp_count;) {
        region rings = rings_from(read, first);
        if (rings.width && !fetch(read->context, rings))
            return false;
        *hash = *hash * 3 + ht_hash(read->context->staging, rings.width * rings.rows);
        first += rings.rows;
        ht_worker_beat();
    }
    return true;
}

ht_launch_progress ht_readback_fingerprint(ht_flight *flight, uint64_t *fingerprint) {
    // Many launches may be queued behind a stuck one. The first CTA is the first to start.
    region first = {flight->args.headers, sizeof(ht_warp_header), sizeof(ht_warp_header), 1};
    if (!fetch(flight->target->context, first))
        return HT_UNREADABLE;
    if (progress_of((const ht_warp_header *)flight->target->context->staging, 1) == HT_NOT_STARTED)
        return HT_NOT_STARTED;
    reading read;
    ht_launch_progress progress = start_reading(&read, flight);
    if (progress == HT_RUNNING && !(read.headers && hash_piece(&read, fingerprint)))
        progress = HT_UNREADABLE;
    end_reading(&read);
    return progress;
}
