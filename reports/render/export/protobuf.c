#include "render/export/protobuf.h"

#include <string.h>

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
};

static void put_key(ht_buffer *out, unsigned field, unsigned wire_type) {
    ht_buffer_varint(out, (uint64_t)field << 3 | wire_type);
}

void ht_proto_uint(ht_buffer *out, unsigned field, uint64_t value) {
    put_key(out, field, WIRE_VARINT);
    ht_buffer_varint(out, value);
}

void ht_proto_fixed64(ht_buffer *out, unsigned field, uint64_t value) {
    uint8_t bytes[8];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
    put_key(out, field, WIRE_FIXED64);
    ht_buffer_append(out, bytes, sizeof bytes);
}

void ht_proto_double(ht_buffer *out, unsigned field, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    ht_proto_fixed64(out, field, bits);
}

void ht_proto_string(ht_buffer *out, unsigned field, const char *text) {
    size_t length = strlen(text);
    put_key(out, field, WIRE_BYTES);
    ht_buffer_varint(out, length);
    ht_buffer_append(out, text, length);
}

size_t ht_proto_open(ht_buffer *out, unsigned field) {
    put_key(out, field, WIRE_BYTES);
    ht_buffer_varint(out, 0);
    return out->size;
}

// One byte was left for the length, which is enough for nearly every message. A longer one moves.
void ht_proto_close(ht_buffer *out, size_t start) {
    size_t length = out->size - start;
    size_t extra = 0;
    for (size_t rest = length >> 7; rest; rest >>= 7)
        extra++;
    if (extra)
        ht_buffer_extend(out, extra);
    if (out->failed)
        return;
    if (extra)
        memmove(out->data + start + extra, out->data + start, length);
    for (size_t i = 0; i <= extra; i++, length >>= 7)
        out->data[start - 1 + i] = (uint8_t)((length & 0x7f) | (i < extra ? 0x80 : 0));
}
