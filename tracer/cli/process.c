#include "cli/process.h"

#include "base/arena.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t awaited;
// What hopper-trace inherited, for its children to inherit too.
static sigset_t original_mask;
static struct sigaction original_child_action;

static void hold_signals(void) {
    if (sigismember(&awaited, SIGCHLD))
        return;
    const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    for (size_t i = 0; i < HT_COUNT(signals); i++)
        sigaddset(&awaited, signals[i]);
    // A closed pipe or a file size limit must be a failed write, not the end of the recording.
    sigset_t held = awaited;
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &held, &original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
}

static void become(char *const *argv, char *const *environment, int output, pid_t parent) {
    // SIGKILL cannot be passed on, and must not leave the program holding the GPU.
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
        return;
    for (; environment && *environment; environment++)
        putenv(*environment); // without "=", this unsets
    if (output >= 0)
        dup2(output, STDOUT_FILENO);
    sigaction(SIGCHLD, &original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    execvp(argv[0], argv);
}

pid_t ht_process_start(char *const *argv, char *const *environment, int output) {
    hold_signals();
    int failure[2], cause = 0;
    if (pipe2(failure, O_CLOEXEC) != 0)
        return -1;
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        become(argv, environment, output, parent);
        cause = errno;
        ht_file_write_fd(failure[1], &cause, sizeof cause);
        _exit(1);
    }
    if (child < 0)
        cause = errno;
    close(failure[1]);
    if (child > 0 && read(failure[0], &cause, sizeof cause) == sizeof cause)
        waitpid(child, NULL, 0);
    close(failure[0]);
    errno = cause;
    return cause ? -1 : child;
}

static bool child_has_it_already(const siginfo_t *info, pid_t child) {
    if (info->si_code != SI_KERNEL)
        return info->si_pid == child;
    // A terminal signals the whole foreground group, but tells only the leader of a hang-up.
    return info->si_signo == SIGINT || info->si_signo == SIGQUIT ||
           (info->si_signo == SIGHUP && getsid(0) != getpid());
}

int ht_process_wait(pid_t child, ht_process_watcher *watcher, void *state) {
    static const struct timespec interval = {.tv_nsec = 100000000};
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int received = sigtimedwait(&awaited, &info, &interval);
        if (received > 0 && received != SIGCHLD && !child_has_it_already(&info, child))
            kill(child, received);
        if (watcher && received != SIGCHLD)
            watcher(state, received == SIGINT);
    }
    // What was meant for this child must not reach the next.
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    return status;
}

int ht_process_run(char *const *argv, int output) {
    pid_t child = ht_process_start(argv, NULL, output);
    return child < 0 ? -1 : ht_process_wait(child, NULL, NULL);
}

bool ht_process_run_beside(char *const *argv, int output) {
    int status = -1;
    pid_t child = ht_process_start(argv, NULL, output);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int ht_process_imitate(int status) {
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    prctl(PR_SET_DUMPABLE, 0); // the program's core file is the one that matters
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
