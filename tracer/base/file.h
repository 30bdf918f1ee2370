// Reading and writing whole files.
#ifndef HT_BASE_FILE_H
#define HT_BASE_FILE_H

#include "base/bytes.h"
#include "base/error.h"

// Appends the file to `contents`, followed by a NUL that `size` does not count.
bool ht_file_read(const char *path, ht_buffer *contents, ht_error *error);
// The same for an open descriptor, up to its end. On failure errno says why.
bool ht_file_read_fd(int fd, ht_buffer *contents);
// The same, but it stops, with no NUL, soon after `contents` holds more than `enough` bytes.
bool ht_file_read_past(int fd, size_t enough, ht_buffer *contents);
// Writes all of it, across short writes. On failure errno says why.
bool ht_file_write_fd(int fd, const void *bytes, size_t size);
// Replaces the file in one step, so a reader sees the old contents or the new.
bool ht_file_replace(const char *path, const void *bytes, size_t size, ht_error *error);
// Whether both paths lead to one file, by whatever links.
bool ht_file_is_same(const char *one, const char *other);

#endif
