#include "cli/nvdisasm.h"

#include "base/file.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Not through cli/process.h, which holds back signals from its first use on.
static void read_banner(const char *path, ht_buffer *banner) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    char *argv[] = {(char *)path, "--version", NULL};
    bool started = posix_spawn(&child, path, &actions, NULL, argv, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (!ht_file_read_fd(ends[0], banner))
        banner->size = 0;
    close(ends[0]);
    if (started)
        waitpid(child, NULL, 0);
}

int ht_nvdisasm_release(const char *path) {
    ht_buffer banner = {0};
    read_banner(path, &banner);
    char *at = banner.size ? strstr((char *)banner.data, "release ") : NULL;
    long major = at ? strtol(at + strlen("release "), &at, 10) : 0;
    long minor = at && *at == '.' ? strtol(at + 1, NULL, 10) : 0;
    ht_buffer_free(&banner);
    return (int)(major % 1000 * 1000 + minor % 100 * 10);
}
