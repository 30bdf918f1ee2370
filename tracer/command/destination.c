#include "command/destination.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/own_files.h"

// /dev/stdout and its like may lead to a file that the shell has opened, and that is not ours.
static bool is_stream(const char *path) {
    struct stat status;
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static bool cannot_write(const char *path, ht_error *error) {
    return HT_FAIL(error, "cannot write %s: %s; choose another place", path, strerror(errno));
}

bool ht_destination_check(const char *path, ht_error *error) {
    if (!path || is_stream(path))
        return true;
    ht_file_kind kind = ht_file_kind_of(path);
    if (kind == HT_FILE_TRACE)
        return HT_FAIL(error, "%s is a trace, which the output would replace; choose another name",
                       path);
    if (kind == HT_FILE_FOREIGN)
        return HT_FAIL(error,
                       "%s exists, and is not a file that hopper-trace wrote; choose another name, "
                       "or remove it",
                       path);
    return access(path, W_OK) == 0 || errno == ENOENT || cannot_write(path, error);
}

static void open_draft(ht_destination *self) {
    char real[PATH_MAX];
    struct stat status;
    bool exists = lstat(self->path, &status) == 0;
    if (exists && !(realpath(self->path, real) && stat(real, &status) == 0))
        return; // a link to a file that is yet to be made
    self->file = exists ? ht_must(ht_arena_strdup(&self->arena, real)) : self->path;
    const char *draft = ht_must(ht_arena_printf(&self->arena, "%s.%d.tmp", self->file, getpid()));
    self->out = fopen(draft, "wbxe");
    self->draft = self->out ? draft : NULL;
    if (self->out && exists)
        fchmod(fileno(self->out), status.st_mode);
}

bool ht_destination_open(ht_destination *destination, const char *path, ht_error *error) {
    *destination = (ht_destination){.out = path ? NULL : stdout, .path = path};
    if (!path || !ht_destination_check(path, error))
        return !path;
    if (!is_stream(path))
        open_draft(destination);
    if (!destination->out)
        destination->out = fopen(path, is_stream(path) ? "abe" : "wbe");
    if (destination->out)
        return true;
    cannot_write(path, error);
    ht_arena_free(&destination->arena);
    return false;
}

void ht_destination_sign(const ht_destination *destination) {
    if (destination->path && !is_stream(destination->path))
        fputs("\n" HT_SIGNATURE "\n", destination->out);
}

bool ht_destination_close(ht_destination *destination, bool keep, ht_error *error) {
    bool written = !ferror(destination->out);
    written &= !fclose(destination->out);
    if (keep && written && destination->draft)
        written = !rename(destination->draft, destination->file);
    if (keep && !written)
        ht_error_set(error, "cannot write %s: %s",
                     destination->path ? destination->path : "the output", strerror(errno));
    if (destination->draft && !(keep && written))
        unlink(destination->draft);
    ht_arena_free(&destination->arena);
    return keep && written;
}
