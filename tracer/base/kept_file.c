#include "base/kept_file.h"

#include "base/arena.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    USUAL_LIMIT = 1024, // going higher would only grow the process's table
};

static int move_up(int fd) {
    long limit = HT_MIN(sysconf(_SC_OPEN_MAX), USUAL_LIMIT);
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, (int)(limit - limit / 16));
    if (moved < 0)
        return fd;
    close(fd);
    return moved;
}

ht_kept_file ht_kept_file_adopt(int fd, const char *path) {
    struct stat status;
    if (fstat(fd, &status))
        return (ht_kept_file){.fd = fd};
    return (ht_kept_file){move_up(fd), path, status.st_dev, status.st_ino};
}

static bool is_ours(const ht_kept_file *file) {
    struct stat status;
    return !file->path || (!fstat(file->fd, &status) && status.st_dev == file->device &&
                           status.st_ino == file->inode);
}

static bool open_again(ht_kept_file *file, uint64_t offset) {
    int fd = open(file->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    *file = ht_kept_file_adopt(fd, file->path);
    return lseek(file->fd, (off_t)offset, SEEK_SET) >= 0;
}

bool ht_kept_file_write(ht_kept_file *file, uint64_t offset, const void *bytes, size_t size) {
    while (is_ours(file) || open_again(file, offset)) {
        if (ht_file_write_fd(file->fd, bytes, size))
            return true;
        if (errno != EBADF || is_ours(file))
            break;
    }
    return false;
}

bool ht_kept_file_close(ht_kept_file *file) {
    return !is_ours(file) || !close(file->fd);
}
