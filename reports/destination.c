#include "destination.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/read/reader.h"

static bool is_trace(const char *path) {
    ht_trace *trace = ht_trace_open(&path, 1, NULL);
    if (trace)
        ht_trace_close(trace);
    return trace != NULL;
}

bool ht_destination_open(ht_destination *destination, const char *path, ht_error *error) {
    *destination = (ht_destination){.out = path ? NULL : stdout, .path = path};
    if (!path)
        return true;
    struct stat status;
    if (!stat(path, &status) && S_ISREG(status.st_mode) && is_trace(path))
        return HT_FAIL(error, "%s is a trace, which the output would replace; choose another name",
                       path);
    // A link, a device or a pipe is written through, not replaced.
    bool replaceable = lstat(path, &status) || S_ISREG(status.st_mode);
    if (replaceable && asprintf(&destination->draft, "%s.%d.tmp", path, (int)getpid()) < 0)
        ht_must(NULL);
    if (destination->draft && !(destination->out = fopen(destination->draft, "wbx"))) {
        free(destination->draft);
        destination->draft = NULL;
    }
    if (!destination->out)
        destination->out = fopen(path, "wb");
    return destination->out || HT_FAIL(error, "cannot write %s: %s; choose another place with -o",
                                       path, strerror(errno));
}

bool ht_destination_close(ht_destination *destination, bool keep, ht_error *error) {
    bool written = !ferror(destination->out);
    written &= !fclose(destination->out);
    if (keep && written && destination->draft)
        written = !rename(destination->draft, destination->path);
    if (keep && !written)
        ht_error_set(error, "cannot write %s: %s",
                     destination->path ? destination->path : "the output", strerror(errno));
    if (destination->draft && !(keep && written))
        unlink(destination->draft);
    free(destination->draft);
    return keep && written;
}
