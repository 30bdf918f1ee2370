#include "patch/sass/disassemble.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cubin/opcodes.h"
#include "patch/sass/listing.h"

// nvdisasm wants a file. Files in memory leave nothing behind, whatever kills the process.
static int memory_file(const void *bytes, size_t size) {
    int fd = memfd_create("hopper-trace", MFD_CLOEXEC);
    if (fd >= 0 && !ht_file_write_fd(fd, bytes, size)) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool read_back(int fd, ht_buffer *contents) {
    return lseek(fd, 0, SEEK_SET) == 0 && ht_file_read_fd(fd, contents);
}

// Runs the command on three standard descriptors. Returns 0 or an errno.
static int run(const char *const *arguments, const int *descriptors, int *status) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
    pid_t child;
    int failure =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!failure && waitpid(child, status, 0) < 0)
        failure = errno == EINTR ? 0 : errno;
    return failure;
}

static bool capture(const char *const *arguments, const void *input, size_t size,
                    ht_buffer *listing, ht_error *error) {
    int descriptors[] = {memory_file(input, size), memory_file(NULL, 0), memory_file(NULL, 0)};
    ht_buffer complaint = {0};
    int status = 0;
    int failure = descriptors[0] < 0 || descriptors[1] < 0 || descriptors[2] < 0
                      ? errno
                      : run(arguments, descriptors, &status);
    if (!failure && !(read_back(descriptors[1], listing) && read_back(descriptors[2], &complaint)))
        failure = errno;
    if (failure) {
        ht_error_set(error, "cannot run %s: %s; install the CUDA Toolkit's nvdisasm", arguments[0],
                     strerror(failure));
    } else if (status) {
        const char *text = complaint.data ? (const char *)complaint.data : "";
        const char *line = strstr(text, "nvdisasm fatal");
        line = line ? line : text;
        ht_error_set(error, "%s failed (%.*s); it must be as new as the compiler of the kernel",
                     arguments[0], (int)strcspn(line, "\n"), line);
    }
    for (int i = 0; i < 3; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    ht_buffer_free(&complaint);
    return !failure && !status;
}

bool ht_disassemble_kernel(const char *nvdisasm, const ht_cubin *cubin, const ht_symbol *kernel,
                           ht_arena *arena, ht_program *program, ht_error *error) {
    char symbol[32];
    snprintf(symbol, sizeof symbol, "%td", kernel - cubin->symbols);
    const char *arguments[] = {nvdisasm, "-c", "-gi", "-ndf", "-fun", symbol, "/dev/stdin", NULL};
    ht_buffer listing = {0};
    bool ok = capture(arguments, cubin->bytes, cubin->size, &listing, error) &&
              ht_listing_parse((const char *)listing.data, listing.size, kernel->section->name,
                               kernel->section->data, kernel->section->size, arena, program, error);
    ht_buffer_free(&listing);
    return ok;
}

bool ht_disassemble_words(const char *nvdisasm, const ht_sass *words, uint32_t count,
                          ht_arena *arena, ht_program *program, ht_error *error) {
    const char *arguments[] = {nvdisasm, "-ndf", "-b", "SM90a", "/dev/stdin", NULL};
    size_t size = (size_t)count * HT_INSTRUCTION_BYTES;
    ht_buffer listing = {0};
    bool ok = capture(arguments, words, size, &listing, error) &&
              ht_listing_parse((const char *)listing.data, listing.size, NULL,
                               (const uint8_t *)words, size, arena, program, error);
    ht_buffer_free(&listing);
    return ok;
}
