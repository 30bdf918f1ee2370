#include "inject/collect/readback.h"

#include "inject/collect/heartbeat.h"
#include "inject/collect/lessons.h"
#include "inject/collect/muting.h"
#include "inject/collect/thinning.h"
#include "inject/host/host.h"
#include "inject/host/output.h"
#include "twin/decode.h"

// --hang-timeout may watch a program for hours. Past this, launches that end are not written.
static const uint64_t MOST_WATCHED_EVENTS = 100000000;

static uint64_t written_events;

typedef struct reading {
    ht_flight *flight;
    ht_snapshot snapshot;
    ht_buffer events;
    ht_muting muting;
    ht_thinning thinning;
    ht_stretch_times times;
    bool muted_wrongly, seeks_marks;
    uint64_t event_count, lost_records;
} reading;

static void write_warp(reading *read, size_t slot, const uint8_t *ring) {
    const ht_probe_args *args = &read->flight->args;
    const ht_twin *twin = &read->flight->target->twin;
    ht_warp_header header = read->snapshot.headers[slot];
    if (!ht_snapshot_has_exited(&read->snapshot, slot))
        header.running[0] = 1;
    ht_warp warp = {.cta = (uint32_t)(slot / args->warps_per_cta),
                    .warp = (uint16_t)(slot % args->warps_per_cta)};
    bool is_kept = ht_thinning_keeps(&read->thinning, header.sm_plus_one - 1);
    const uint32_t *records =
        is_kept && ht_snapshot_used_bytes(&read->snapshot, slot) ? (const uint32_t *)ring : NULL;
    if (!ht_decode_warp(twin, &header, records, args->ring_bytes, &warp, &read->events)) {
        // With no memory for its events, the warp's records count as lost.
        ht_buffer_free(&read->events);
        ht_decode_warp(twin, &header, NULL, args->ring_bytes, &warp, &read->events);
    }
    if (header.sm_plus_one && (!is_kept || !ht_snapshot_is_selected(&read->snapshot, slot))) {
        warp.flags |= HT_WARP_UNSELECTED;
        warp.lost_records = 0;
    } else if (header.sm_plus_one && ht_snapshot_is_muted(&read->snapshot, slot) &&
               slot < args->ring_count) {
        bool repeats = ht_lessons_still_repeats(&read->snapshot, slot);
        warp.flags |= repeats ? HT_WARP_MUTED : 0;
        warp.lost_records = repeats ? 0 : warp.lost_records;
        read->muted_wrongly |= !repeats;
    }
    ht_muting_observe(&read->muting, &twin->kernel, &warp, (const ht_event *)read->events.data);
    if (read->seeks_marks)
        ht_stretch_times_add(&read->times, &twin->kernel, &warp,
                             (const ht_event *)read->events.data);
    ht_writer_warp(ht_output_writer(), &warp, (const ht_event *)read->events.data);
    ht_heartbeat();
    read->event_count += warp.event_count;
    read->lost_records += warp.lost_records;
}

static bool write_warps(reading *read) {
    ht_ring_run run;
    for (size_t first = 0; first < read->flight->warp_count; first += run.count) {
        if (!ht_snapshot_rings(&read->snapshot, first, &run))
            return false;
        for (size_t row = 0; row < run.count; row++)
            write_warp(read, first + row, run.bytes + row * run.width);
    }
    return true;
}

static void begin_launch(ht_target *target, ht_launch launch) {
    ht_output_flush(); // the device comes before its launches
    if (!target->is_written)
        target->trace_index = ht_writer_kernel(ht_output_writer(), &target->twin.kernel);
    target->is_written = true;
    launch.kernel = target->trace_index;
    ht_writer_launch_begin(ht_output_writer(), &launch);
}

static bool write_launch(reading *read, bool is_over) {
    uint64_t start = ht_steady_ns();
    ht_target *target = read->flight->target;
    ht_launch launch = read->flight->launch;
    if (is_over)
        launch.flags &= ~HT_LAUNCH_STUCK;
    else
        launch.flags |= HT_LAUNCH_UNFINISHED;
    begin_launch(target, launch);
    bool ok = write_warps(read) && (!is_over || ht_snapshot_zero_piece(&read->snapshot));
    ht_writer_launch_end(ht_output_writer());
    ht_lessons_muting(read->flight, ht_muting_finish(&read->muting), ok && is_over,
                      read->muted_wrongly);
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
    read->thinning = ht_thinning_choose(&read->snapshot, written_events);
    read->flight->launch.flags |= read->thinning.is_thin ? HT_LAUNCH_THINNED : 0;
    read->seeks_marks = ht_lessons_seek_marks(read->flight);
    bool ok = is_worth_writing(read->flight) ? write_launch(read, true)
                                             : ht_snapshot_zero_piece(&read->snapshot);
    // Last, since a launch that finds this lesson takes the muting to be known too.
    ht_lessons_ring_size(&read->snapshot);
    if (ok && read->seeks_marks)
        ht_lessons_marks(read->flight, &read->times);
    ht_stretch_times_free(&read->times);
    return ok;
}

static void end_reading(reading *read) {
    ht_snapshot_free(&read->snapshot);
    ht_buffer_free(&read->events);
}

ht_launch_progress ht_readback_collect(ht_flight *flight, bool even_if_running) {
    reading read = {.flight = flight};
    ht_launch_progress progress = ht_snapshot_take(&read.snapshot, flight);
    // The copy that first shows the last exit may hold older values in that header's other fields.
    if (progress == HT_OVER)
        progress = ht_snapshot_take(&read.snapshot, flight);
    bool ok = true;
    if (progress == HT_OVER)
        ok = finish_launch(&read);
    else if (progress == HT_RUNNING && even_if_running && read.snapshot.headers &&
             !flight->watch.saved)
        ok = write_launch(&read, false);
    end_reading(&read);
    return ok ? progress : HT_UNREADABLE;
}

bool ht_readback_save(ht_flight *flight) {
    reading read = {.flight = flight};
    bool saved = ht_snapshot_take(&read.snapshot, flight) == HT_RUNNING && read.snapshot.headers &&
                 write_launch(&read, false);
    end_reading(&read);
    return saved;
}

void ht_readback_write_failed(ht_flight *flight) {
    flight->launch.flags = (flight->launch.flags & ~HT_LAUNCH_STUCK) | HT_LAUNCH_FAILED;
    if (!flight->watch.kept) {
        begin_launch(flight->target, flight->launch);
        ht_writer_launch_end(ht_output_writer());
        return;
    }
    flight->launch.flags |= HT_LAUNCH_STUCK;
    reading read = {.flight = flight, .snapshot = *flight->watch.kept};
    write_launch(&read, false);
    ht_buffer_free(&read.events);
}
