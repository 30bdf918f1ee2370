#include "twin/twin.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "twin/probe_table.h"

static const char SIGNATURE[] = "hopper-trace twin 1 " HT_VERSION;

static void encode_probes(const ht_probe_table *table, ht_buffer *out) {
    ht_buffer_varint(out, table ? table->id_bits : 0);
    ht_buffer_varint(out, table ? table->type_count : 0);
    for (uint32_t i = 0; table && i < table->type_count; i++) {
        ht_buffer_varint(out, table->types[i].form);
        ht_buffer_varint(out, table->types[i].role);
        ht_buffer_varint(out, table->types[i].site);
        ht_buffer_varint(out, table->types[i].lead);
        ht_buffer_varint(out, table->types[i].difference);
        ht_buffer_varint(out, table->types[i].turn_cycles);
        ht_buffer_varint(out, table->types[i].is_spread);
        ht_buffer_varint(out, table->types[i].counts_one);
    }
}

void ht_twin_encode(const ht_twin *twin, ht_buffer *out) {
    size_t start = out->size;
    ht_buffer_append(out, SIGNATURE, sizeof SIGNATURE);
    ht_kernel_encode(&twin->kernel, out);
    ht_buffer_string(out, twin->refusal);
    if (twin->refusal)
        ht_buffer_varint(out, twin->refusal_kind);
    ht_buffer_varint(out, twin->detail);
    ht_buffer_varint(out, twin->jitters);
    ht_buffer_varint(out, twin->cubin_size);
    ht_buffer_append(out, twin->cubin, twin->cubin_size);
    ht_buffer_varint(out, twin->parameter_count);
    for (uint32_t i = 0; i < twin->parameter_count; i++) {
        ht_buffer_varint(out, twin->parameters[i].offset);
        ht_buffer_varint(out, twin->parameters[i].size);
    }
    ht_buffer_varint(out, twin->binding_count);
    for (uint32_t i = 0; i < twin->binding_count; i++) {
        ht_buffer_string(out, twin->bindings[i].symbol);
        ht_buffer_varint(out, twin->bindings[i].cubin_offset);
        ht_buffer_varint(out, twin->bindings[i].addend);
        ht_buffer_varint(out, twin->bindings[i].kind);
    }
    ht_buffer_varint(out, twin->constant_count);
    for (uint32_t i = 0; i < twin->constant_count; i++) {
        ht_buffer_string(out, twin->constants[i].name);
        ht_buffer_varint(out, twin->constants[i].offset);
    }
    ht_buffer_varint(out, twin->copies_constants);
    encode_probes(twin->probes, out);
    uint64_t checksum = out->failed ? 0 : XXH3_64bits(out->data + start, out->size - start);
    ht_buffer_append(out, &checksum, sizeof checksum);
}

static size_t binding_bytes(const ht_binding *binding) {
    return binding->kind == HT_BIND_64 ? sizeof(uint64_t) : sizeof(uint32_t);
}

static void decode_module(ht_cursor *in, ht_arena *arena, ht_twin *twin) {
    uint32_t size;
    twin->cubin = ht_cursor_array(in, arena, 1, &size);
    twin->cubin_size = size;
    if (size)
        memcpy(twin->cubin, ht_cursor_bytes(in, size), size);
    twin->parameters = ht_cursor_array(in, arena, sizeof(ht_parameter), &twin->parameter_count);
    for (uint32_t i = 0; i < twin->parameter_count; i++) {
        twin->parameters[i].offset = (uint32_t)ht_cursor_varint(in);
        twin->parameters[i].size = (uint32_t)ht_cursor_varint(in);
    }
    twin->bindings = ht_cursor_array(in, arena, sizeof(ht_binding), &twin->binding_count);
    for (uint32_t i = 0; i < twin->binding_count; i++) {
        ht_binding *binding = &twin->bindings[i];
        binding->symbol = ht_cursor_string(in, arena);
        binding->cubin_offset = (uint32_t)ht_cursor_varint(in);
        binding->addend = ht_cursor_varint(in);
        binding->kind = (ht_binding_kind)ht_cursor_varint(in);
        in->failed |= !binding->symbol || binding->cubin_offset + binding_bytes(binding) > size;
    }
    twin->constants = ht_cursor_array(in, arena, sizeof *twin->constants, &twin->constant_count);
    for (uint32_t i = 0; i < twin->constant_count; i++) {
        twin->constants[i].name = ht_cursor_string(in, arena);
        twin->constants[i].offset = (uint32_t)ht_cursor_varint(in);
        in->failed |= !twin->constants[i].name;
    }
    twin->copies_constants = ht_cursor_varint(in);
}

static bool decode_probes(ht_cursor *in, ht_arena *arena, ht_twin *twin) {
    ht_probe_table *table = twin->probes = ht_arena_alloc(arena, 1, sizeof *table);
    if (!table)
        return false;
    table->id_bits = (uint32_t)ht_cursor_varint(in);
    table->types = ht_cursor_array(in, arena, sizeof(ht_record_type), &table->type_count);
    table->stamp_types = ht_arena_alloc(arena, table->type_count, sizeof(uint32_t));
    table->operand_types = ht_arena_alloc(arena, table->type_count, sizeof(uint32_t));
    if (!table->stamp_types || !table->operand_types || table->id_bits > HT_MAX_ID_BITS)
        return false;
    for (uint32_t i = 0; i < table->type_count; i++) {
        ht_record_type *type = &table->types[i];
        type->form = (ht_record_form)ht_cursor_varint(in);
        type->role = (ht_record_role)ht_cursor_varint(in);
        type->site = (uint32_t)ht_cursor_varint(in);
        type->lead = (uint32_t)ht_cursor_varint(in);
        type->difference = (uint32_t)ht_cursor_varint(in);
        type->turn_cycles = (uint32_t)ht_cursor_varint(in);
        type->is_spread = ht_cursor_varint(in);
        type->counts_one = ht_cursor_varint(in);
        if (type->form >= HT_FORM_COUNT || type->role >= HT_RECORD_COUNT ||
            type->site >= twin->kernel.site_count)
            return false;
        if (type->form == HT_FORM_STAMP)
            table->stamp_types[table->stamp_count++] = i;
        if (type->form == HT_FORM_OPERAND)
            table->operand_types[table->operand_count++] = i;
    }
    return !in->failed;
}

static bool decode_checked(const uint8_t *bytes, size_t size, ht_arena *arena, ht_twin *twin) {
    uint64_t checksum;
    if (size < sizeof SIGNATURE + sizeof checksum)
        return false;
    size -= sizeof checksum;
    memcpy(&checksum, bytes + size, sizeof checksum);
    if (memcmp(bytes, SIGNATURE, sizeof SIGNATURE) != 0 || checksum != XXH3_64bits(bytes, size))
        return false;
    ht_cursor in = ht_cursor_over(bytes + sizeof SIGNATURE, size - sizeof SIGNATURE);
    if (!ht_kernel_decode(&in, arena, &twin->kernel))
        return false;
    twin->refusal = ht_cursor_string(&in, arena);
    if (twin->refusal)
        twin->refusal_kind = (ht_refusal_kind)ht_cursor_varint(&in);
    twin->detail = (ht_detail)ht_cursor_varint(&in);
    twin->jitters = ht_cursor_varint(&in);
    decode_module(&in, arena, twin);
    return twin->detail < HT_DETAIL_COUNT && decode_probes(&in, arena, twin);
}

bool ht_twin_decode(const void *bytes, size_t size, ht_arena *arena, ht_twin *twin,
                    ht_error *error) {
    *twin = (ht_twin){0};
    return decode_checked(bytes, size, arena, twin) ||
           HT_FAIL(error, "the patched kernel is damaged, or from another version of hopper-trace");
}

void ht_twin_bind(ht_twin *twin, const ht_binding *binding, uint64_t address) {
    uint64_t value = (address + binding->addend) >> (binding->kind == HT_BIND_HIGH_32 ? 32 : 0);
    memcpy(twin->cubin + binding->cubin_offset, &value, binding_bytes(binding));
}
