// A child cloned with no exit signal is invisible to wait(), but exec makes it an ordinary child
// again. So the invisible child is a go-between that never execs: it starts the real one, waits
// for it, and leaves the result in the memory that it shares with us.
#include "inject/host/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 256 * 1024,
    LIKELY_DESCRIPTORS = 4096,
};

typedef struct errand {
    char *const *argv, *const *environment;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    uint32_t limit_seconds;
    ht_spawn_result result;
    int detail;
} errand;

static void close_descriptors(void) {
#ifdef SYS_close_range
    if (!syscall(SYS_close_range, 0U, ~0U, 0U))
        return;
#endif
    for (int fd = 0; fd < LIKELY_DESCRIPTORS; fd++)
        syscall(SYS_close, fd);
}

static void await(errand *job, pid_t child) {
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    struct timespec limit = {.tv_sec = job->limit_seconds};
    int status = 0;
    while (!waitpid(child, &status, WNOHANG))
        if (sigtimedwait(&ended, NULL, &limit) < 0 && errno == EAGAIN) {
            kill(-child, SIGKILL);
            waitpid(child, &status, 0);
            job->result = HT_SPAWN_TIMED_OUT;
            return;
        }
    job->detail = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    if (WIFEXITED(status))
        job->result = job->detail ? HT_SPAWN_FAILED : HT_SPAWN_SUCCEEDED;
    else
        job->result = HT_SPAWN_CRASHED;
}

static int go_between(void *argument) {
    errand *job = argument;
    // It keeps the program's memory alive, so it must not outlast the program.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
    close_descriptors();
    pid_t child;
    job->detail = posix_spawn(&child, job->argv[0], &job->files, &job->attributes, job->argv,
                              job->environment);
    if (!job->detail)
        await(job, child);
    return 0;
}

static bool prepare(errand *job, const char *log_path) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    return !posix_spawn_file_actions_addopen(&job->files, 0, "/dev/null", O_RDONLY, 0) &&
           !posix_spawn_file_actions_addopen(&job->files, 1, "/dev/null", O_WRONLY, 0) &&
           !posix_spawn_file_actions_addopen(&job->files, 2, log_path, O_WRONLY | O_CREAT, 0600) &&
           !posix_spawnattr_setsigmask(&job->attributes, &none) &&
           !posix_spawnattr_setsigdefault(&job->attributes, &all) &&
           !posix_spawnattr_setflags(&job->attributes, POSIX_SPAWN_SETSIGMASK |
                                                           POSIX_SPAWN_SETSIGDEF |
                                                           POSIX_SPAWN_SETPGROUP);
}

ht_spawn_result ht_spawn(char *const argv[], char *const environment[], const char *log_path,
                         uint32_t limit_seconds, int *detail) {
    errand job = {
        .argv = argv,
        .environment = environment,
        .limit_seconds = limit_seconds,
        .result = HT_SPAWN_NOT_STARTED,
        .detail = ENOMEM,
    };
    posix_spawn_file_actions_init(&job.files);
    posix_spawnattr_init(&job.attributes);
    char *stack = malloc(STACK_BYTES);
    if (stack && prepare(&job, log_path)) {
        // CLONE_VFORK holds this thread meanwhile, so the two can share its thread-local data.
        pid_t helper = clone(go_between, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, &job);
        if (helper < 0)
            job.detail = errno;
        else
            waitpid(helper, NULL, __WALL);
    }
    free(stack);
    posix_spawn_file_actions_destroy(&job.files);
    posix_spawnattr_destroy(&job.attributes);
    *detail = job.detail;
    return job.result;
}
