// The few pieces of the protobuf wire format that a Perfetto trace needs.
#ifndef HT_RENDER_EXPORT_PROTOBUF_H
#define HT_RENDER_EXPORT_PROTOBUF_H

#include "base/bytes.h"

void ht_proto_uint(ht_buffer *out, unsigned field, uint64_t value);
void ht_proto_fixed64(ht_buffer *out, unsigned field, uint64_t value);
void ht_proto_double(ht_buffer *out, unsigned field, double value);
void ht_proto_string(ht_buffer *out, unsigned field, const char *text);

// A nested message is whatever is appended between these two. Pass close what open returned.
size_t ht_proto_open(ht_buffer *out, unsigned field);
void ht_proto_close(ht_buffer *out, size_t start);

#endif
