// Reads the file that `inspect` is given, unless it is too large for what it appears to be.
#ifndef HT_CLI_KERNEL_FILE_H
#define HT_CLI_KERNEL_FILE_H

#include "base/bytes.h"
#include "base/error.h"

bool ht_kernel_file_read(const char *path, ht_buffer *contents, ht_error *error);

#endif
