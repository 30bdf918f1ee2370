#include "cli/kernel_file.h"

#include "base/file.h"
#include "cubin/fatbin.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAGIC_BYTES = 8,
    // Cubins also turn up in tar files and in frameworks' caches, so any small file is searched.
    MOST_FOREIGN_MIB = 256,
    MOST_MIB = 4096,
};

static bool read_within_limit(int fd, const char *path, ht_buffer *contents, ht_error *error) {
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return HT_FAIL(error, "cannot read %s: %s", path, strerror(errno));
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
        return HT_FAIL(error, "%s is a device; give a file that holds kernels", path);
    bool ok = ht_file_read_past(fd, MAGIC_BYTES, contents);
    bool is_known = ok && ht_fatbin_is_container(contents->data, contents->size);
    size_t limit = (size_t)(is_known ? MOST_MIB : MOST_FOREIGN_MIB) << 20;
    if (!ok || ((size_t)status.st_size <= limit && !ht_file_read_past(fd, limit, contents)))
        return HT_FAIL(error, "cannot read %s: %s", path, strerror(errno));
    if (HT_MAX((size_t)status.st_size, contents->size) <= limit)
        return true;
    if (is_known)
        return HT_FAIL(error,
                       "%s is past the limit of %d MiB; give the object or cubin that has "
                       "the kernels",
                       path, MOST_MIB);
    return HT_FAIL(error,
                   "%s is not a cubin, a fatbin, an executable, a library, an object or an "
                   "archive, and is too large to search; give the file that has the kernels",
                   path);
}

bool ht_kernel_file_read(const char *path, ht_buffer *contents, ht_error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = read_within_limit(fd, path, contents, error);
    if (fd >= 0)
        close(fd);
    return ok;
}
