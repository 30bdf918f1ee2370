#include "format/schemas.h"

#include "format/chunk.h"
#include "format/limits.h"

void ht_launch_totals_add(ht_launch_totals *totals, const ht_warp *warp) {
    totals->warps++;
    totals->events += warp->event_count;
    totals->records += warp->records;
    totals->lost_records += warp->lost_records;
}

static const ht_field process_fields[] = {
    HT_INTEGER(ht_process, pid),      HT_INTEGER(ht_process, parent_pid),
    HT_INTEGER(ht_process, rank),     HT_STRING(ht_process, host),
    HT_STRING(ht_process, command),   HT_STRING(ht_process, tool_version),
    HT_INTEGER(ht_process, start_ns), HT_INTEGER(ht_process, timeline),
};
const ht_schema ht_process_schema = HT_SCHEMA(ht_process, process_fields);

static const ht_field device_fields[] = {
    HT_INTEGER(ht_device, ordinal),
    HT_STRING(ht_device, name),
    HT_STRING(ht_device, uuid),
    HT_INTEGER(ht_device, compute_major),
    HT_INTEGER(ht_device, compute_minor),
    HT_INTEGER(ht_device, driver_version),
    HT_INTEGER(ht_device, sm_count),
    HT_INTEGER(ht_device, clock_khz),
    HT_INTEGER(ht_device, memory_clock_khz),
    HT_INTEGER(ht_device, memory_bus_bits),
    HT_INTEGER(ht_device, l2_bytes),
    HT_INTEGER(ht_device, shared_bytes_per_sm),
    HT_INTEGER(ht_device, shared_bytes_per_cta),
    HT_INTEGER(ht_device, registers_per_sm),
    HT_INTEGER(ht_device, warps_per_sm),
    HT_INTEGER(ht_device, ctas_per_sm),
};
const ht_schema ht_device_schema = HT_SCHEMA(ht_device, device_fields);

static const ht_field note_fields[] = {
    HT_INTEGER(ht_note, kind),
    HT_OPTIONAL_STRING(ht_note, subject),
    HT_STRING(ht_note, text),
};
const ht_schema ht_note_schema = HT_SCHEMA(ht_note, note_fields);

static const ht_field tensor_fields[] = {
    HT_INTEGER(ht_tensor, parameter), HT_INTEGER(ht_tensor, kind),
    HT_INTEGER(ht_tensor, address),   HT_INTEGER(ht_tensor, allocation_bytes),
    HT_INTEGER(ht_tensor, words[0]),  HT_INTEGER(ht_tensor, words[1]),
    HT_INTEGER(ht_tensor, words[2]),  HT_INTEGER(ht_tensor, words[3]),
    HT_INTEGER(ht_tensor, words[4]),  HT_INTEGER(ht_tensor, words[5]),
    HT_INTEGER(ht_tensor, words[6]),
};
static const ht_schema tensor_schema = HT_SCHEMA(ht_tensor, tensor_fields);

static const ht_field size_fields[] = {
    HT_INTEGER(ht_size_argument, parameter),
    HT_INTEGER(ht_size_argument, value),
};
static const ht_schema size_schema = HT_SCHEMA(ht_size_argument, size_fields);

static const ht_field python_frame_fields[] = {
    HT_STRING(ht_python_frame, file),
    HT_STRING(ht_python_frame, function),
    HT_INTEGER(ht_python_frame, line),
    HT_INTEGER(ht_python_frame, is_users),
};
static const ht_schema python_frame_schema = HT_SCHEMA(ht_python_frame, python_frame_fields);

#define ORIGIN_FIELDS(owner)                                                                       \
    HT_OPTIONAL_STRING(owner, origin.nvtx),                                                        \
        HT_ARRAY(owner, origin.python, origin.python_count, HT_LIMIT_PYTHON_FRAMES,                \
                 python_frame_schema),                                                             \
        HT_OPTIONAL_STRING(owner, origin.configuration)

static const ht_field launch_fields[] = {
    HT_INTEGER(ht_launch, correlation),
    HT_INTEGER(ht_launch, graph_node),
    HT_INTEGER(ht_launch, kernel),
    HT_INTEGER(ht_launch, device),
    HT_INTEGER(ht_launch, stream),
    HT_INTEGER(ht_launch, ordinal),
    HT_INTEGER(ht_launch, host_ns),
    HT_INTEGER(ht_launch, flags),
    HT_INTEGER(ht_launch, detail),
    HT_INTEGER(ht_launch, grid[0]),
    HT_INTEGER(ht_launch, grid[1]),
    HT_INTEGER(ht_launch, grid[2]),
    HT_INTEGER(ht_launch, block[0]),
    HT_INTEGER(ht_launch, block[1]),
    HT_INTEGER(ht_launch, block[2]),
    HT_INTEGER(ht_launch, cluster[0]),
    HT_INTEGER(ht_launch, cluster[1]),
    HT_INTEGER(ht_launch, cluster[2]),
    HT_INTEGER(ht_launch, dynamic_shared_bytes),
    HT_INTEGER(ht_launch, available_sms),
    HT_INTEGER(ht_launch, ctas_per_sm),
    HT_INTEGER(ht_launch, graph_replay),
    HT_ARRAY(ht_launch, tensors, tensor_count, HT_LIMIT_TENSORS, tensor_schema),
    HT_OPTIONAL_STRING(ht_launch, library),
    HT_ARRAY(ht_launch, sizes, size_count, HT_LIMIT_TENSORS, size_schema),
    HT_INTEGER(ht_launch, jitter_seed),
    HT_INTEGER(ht_launch, shape),
    ORIGIN_FIELDS(ht_launch),
};
const ht_schema ht_launch_schema = HT_SCHEMA(ht_launch, launch_fields);

static const ht_field launch_totals_fields[] = {
    HT_INTEGER(ht_launch_totals, warps),
    HT_INTEGER(ht_launch_totals, events),
    HT_INTEGER(ht_launch_totals, records),
    HT_INTEGER(ht_launch_totals, lost_records),
};
const ht_schema ht_launch_totals_schema = HT_SCHEMA(ht_launch_totals, launch_totals_fields);

static const ht_field chunk_fields[] = {
    HT_INTEGER(ht_chunk, offset),       HT_INTEGER(ht_chunk, header.type),
    HT_INTEGER(ht_chunk, header.part),  HT_INTEGER(ht_chunk, header.key),
    HT_INTEGER(ht_chunk, header.first), HT_INTEGER(ht_chunk, header.checksum),
    HT_INTEGER(ht_chunk, header.count), HT_INTEGER(ht_chunk, header.packed_size),
    HT_INTEGER(ht_chunk, header.size),
};
const ht_schema ht_chunk_schema = HT_SCHEMA(ht_chunk, chunk_fields);

static const ht_field stored_warp_fields[] = {
    HT_INTEGER(ht_stored_warp, first_event),      HT_INTEGER(ht_stored_warp, warp.cta),
    HT_INTEGER(ht_stored_warp, warp.warp),        HT_INTEGER(ht_stored_warp, warp.sm),
    HT_INTEGER(ht_stored_warp, warp.flags),       HT_INTEGER(ht_stored_warp, warp.event_count),
    HT_INTEGER(ht_stored_warp, warp.entry_clock), HT_INTEGER(ht_stored_warp, warp.entry_timer),
    HT_INTEGER(ht_stored_warp, warp.exit_clock),  HT_INTEGER(ht_stored_warp, warp.exit_timer),
    HT_INTEGER(ht_stored_warp, warp.records),     HT_INTEGER(ht_stored_warp, warp.lost_records),
};
const ht_schema ht_stored_warp_schema = HT_SCHEMA(ht_stored_warp, stored_warp_fields);

static const ht_field activity_fields[] = {
    HT_INTEGER(ht_activity, kind),        HT_INTEGER(ht_activity, flags),
    HT_STRING(ht_activity, name),         HT_OPTIONAL_STRING(ht_activity, domain),
    HT_INTEGER(ht_activity, start_ns),    HT_INTEGER(ht_activity, end_ns),
    HT_INTEGER(ht_activity, correlation), HT_INTEGER(ht_activity, graph_node),
    HT_INTEGER(ht_activity, device),      HT_INTEGER(ht_activity, stream),
    HT_INTEGER(ht_activity, depth),       HT_INTEGER(ht_activity, size_or_shape),
};
const ht_schema ht_activity_schema = HT_SCHEMA(ht_activity, activity_fields);

static const ht_field metric_fields[] = {
    HT_INTEGER(ht_metric, correlation),
    HT_STRING(ht_metric, name),
    HT_INTEGER(ht_metric, value),
};
const ht_schema ht_metric_schema = HT_SCHEMA(ht_metric, metric_fields);

static const ht_field shape_fields[] = {
    HT_INTEGER(ht_shape, id),
    HT_INTEGER(ht_shape, same_as),
    HT_STRING(ht_shape, name),
    HT_INTEGER(ht_shape, device),
    HT_INTEGER(ht_shape, flags),
    HT_INTEGER(ht_shape, grid[0]),
    HT_INTEGER(ht_shape, grid[1]),
    HT_INTEGER(ht_shape, grid[2]),
    HT_INTEGER(ht_shape, block[0]),
    HT_INTEGER(ht_shape, block[1]),
    HT_INTEGER(ht_shape, block[2]),
    HT_INTEGER(ht_shape, cluster[0]),
    HT_INTEGER(ht_shape, cluster[1]),
    HT_INTEGER(ht_shape, cluster[2]),
    HT_INTEGER(ht_shape, dynamic_shared_bytes),
    HT_INTEGER(ht_shape, static_shared_bytes),
    HT_INTEGER(ht_shape, registers),
    HT_INTEGER(ht_shape, stack_bytes),
    HT_INTEGER(ht_shape, available_sms),
    HT_INTEGER(ht_shape, ctas_per_sm),
    HT_ARRAY(ht_shape, tensors, tensor_count, HT_LIMIT_TENSORS, tensor_schema),
    HT_ARRAY(ht_shape, integers, integer_count, HT_LIMIT_TENSORS, size_schema),
    HT_OPTIONAL_STRING(ht_shape, library),
    ORIGIN_FIELDS(ht_shape),
    HT_INTEGER(ht_shape, launches),
    HT_INTEGER(ht_shape, traced),
    HT_INTEGER(ht_shape, dropped),
    HT_OPTIONAL_STRING(ht_shape, not_traced),
    HT_INTEGER(ht_shape, counted),
    HT_OPTIONAL_STRING(ht_shape, not_counted),
};
const ht_schema ht_shape_schema = HT_SCHEMA(ht_shape, shape_fields);

static const ht_field period_fields[] = {
    HT_INTEGER(ht_period, kind),
    HT_INTEGER(ht_period, start_ns),
    HT_INTEGER(ht_period, end_ns),
};
const ht_schema ht_period_schema = HT_SCHEMA(ht_period, period_fields);
