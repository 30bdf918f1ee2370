#include "command/own_files.h"

#include "base/arena.h"
#include "format/chunk.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 1 << 16,
    AFTER_SIGNATURE_BYTES = 16, // what a PNG needs to close
};

// Patterns for fnmatch. One that a release has written stays here.
static const char *const BEGINNINGS[] = {
    "<!doctype html>\n* - hopper-trace</title>\n*",
    "<svg * role=\"img\">\n<title>*</title>\n<defs><pattern id=\"missing\" *",
    "{\n  \"schema\": 1,\n*\"processes\": \\[*",
    "{\n  \"schema\": 1,\n*\"kernels\": \\[*",
    "{\n  \"displayTimeUnit\": \"ns\",\n  \"traceEvents\": \\[\n    {\"ph\": \"M\", *",
    "{\n  \"displayTimeUnit\": \"ns\",\n  \"traceEvents\": \\[]\n}\n",
    "launch,sm,group,track,kind,name,state,*",
    "\n\004P\001h\001", // Perfetto, with no track
    "\n\004P\001h\001\n*",
};

static bool has_signature(int fd, off_t size) {
    char tail[sizeof HT_SIGNATURE - 1 + AFTER_SIGNATURE_BYTES];
    ssize_t got = pread(fd, tail, sizeof tail, HT_MAX(size - (off_t)sizeof tail, 0));
    const char *found =
        got > 0 ? memmem(tail, (size_t)got, HT_SIGNATURE, strlen(HT_SIGNATURE)) : NULL;
    if (!found)
        return false;
    // Text that the user has added to is theirs.
    size_t after = (size_t)(tail + got - found) - strlen(HT_SIGNATURE);
    return after <= 1 || memmem(found, (size_t)(tail + got - found), "IEND", 4);
}

static ht_file_kind kind_of_contents(int fd, off_t size) {
    char head[HEAD_BYTES + 1] = "";
    if (read(fd, head, HEAD_BYTES) <= 0)
        return HT_FILE_FOREIGN;
    if (strncmp(head, HT_FILE_MAGIC, strlen(HT_FILE_MAGIC)) == 0)
        return HT_FILE_TRACE;
    for (size_t i = 0; i < HT_COUNT(BEGINNINGS); i++)
        if (fnmatch(BEGINNINGS[i], head, 0) == 0)
            return HT_FILE_OUTPUT;
    return has_signature(fd, size) ? HT_FILE_OUTPUT : HT_FILE_FOREIGN;
}

ht_file_kind ht_file_kind_of(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return HT_FILE_NOTHING_TO_LOSE;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return HT_FILE_FOREIGN;
    ht_file_kind kind = kind_of_contents(fd, status.st_size);
    close(fd);
    return kind;
}
