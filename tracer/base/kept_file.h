// A file that stays open inside the user's program, which may close any descriptor and be given its
// number again. So the descriptor is far above those that it would get, and is checked at each use.
#ifndef HT_BASE_KEPT_FILE_H
#define HT_BASE_KEPT_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct ht_kept_file {
    int fd;
    const char *path; // to open it again by; with NULL, `fd` is trusted
    dev_t device;
    ino_t inode;
} ht_kept_file;

// Takes over the descriptor. `path` must last as long as the file.
ht_kept_file ht_kept_file_adopt(int fd, const char *path);

// Both set errno on failure. `offset` is where the last write ended.
bool ht_kept_file_write(ht_kept_file *file, uint64_t offset, const void *bytes, size_t size);
bool ht_kept_file_close(ht_kept_file *file);

#endif
