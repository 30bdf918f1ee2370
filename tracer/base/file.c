#include "base/file.h"

#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool ht_file_read_past(int fd, size_t enough, ht_buffer *contents) {
    enum {
        STEP = 1 << 16
    };
    while (contents->size <= enough) {
        uint8_t *room = ht_buffer_extend(contents, STEP);
        if (!room) {
            errno = ENOMEM;
            return false;
        }
        ssize_t got = read(fd, room, STEP);
        contents->size -= STEP - (got > 0 ? (size_t)got : 0);
        if (got == 0) {
            *room = 0;
            return true;
        }
        if (got < 0 && errno != EINTR)
            return false;
    }
    return true;
}

bool ht_file_read_fd(int fd, ht_buffer *contents) {
    return ht_file_read_past(fd, SIZE_MAX, contents);
}

bool ht_file_read(const char *path, ht_buffer *contents, ht_error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = fd >= 0 && ht_file_read_fd(fd, contents);
    if (!ok)
        ht_error_set(error, "cannot read %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return ok;
}

bool ht_file_write_fd(int fd, const void *bytes, size_t size) {
    for (const uint8_t *at = bytes; size;) {
        ssize_t written = write(fd, at, size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            at += written;
            size -= (size_t)written;
        }
    }
    return true;
}

bool ht_file_replace(const char *path, const void *bytes, size_t size, ht_error *error) {
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.%d.tmp", path, ht_thread_id()) >= (int)sizeof draft)
        return HT_FAIL(error, "cannot write %s: the path is too long", path);
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0)
        return HT_FAIL(error, "cannot write %s: %s", path, strerror(errno));
    bool ok = ht_file_write_fd(fd, bytes, size);
    ok = close(fd) == 0 && ok && rename(draft, path) == 0;
    if (!ok) {
        ht_error_set(error, "cannot write %s: %s", path, strerror(errno));
        unlink(draft);
    }
    return ok;
}

bool ht_file_is_same(const char *one, const char *other) {
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
