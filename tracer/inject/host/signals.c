#include "inject/host/signals.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <signal.h>
#include <stdbool.h>

#include "base/arena.h"
#include "inject/host/hook.h"

static const int WATCHED[] = {SIGINT, SIGTERM, SIGHUP, SIGABRT};

typedef sighandler_t handler_setter(int number, sighandler_t handler);

static void (*before_dying)(void);
static struct {
    __typeof__(sigaction) *sigaction;
    handler_setter *signal, *sysv_signal, *sigset;
} real;

static void stand_in(int number) {
    struct sigaction installed;
    // A handler that was set by a bare system call may call ours, where it would skip the default.
    if (real.sigaction(number, NULL, &installed) || installed.sa_handler != stand_in)
        return;
    before_dying();
    real.signal(number, SIG_DFL);
    raise(number);
}

static void replace_default(int number) {
    struct sigaction installed;
    for (size_t i = 0; i < HT_COUNT(WATCHED); i++)
        if (WATCHED[i] == number && !real.sigaction(number, NULL, &installed) &&
            installed.sa_handler == SIG_DFL)
            real.sigaction(number, &(struct sigaction){.sa_handler = stand_in}, NULL);
}

static int on_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    bool sets_default = action && action->sa_handler == SIG_DFL;
    int result = real.sigaction(number, action, old);
    if (!result && old && old->sa_handler == stand_in)
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    if (!result && sets_default)
        replace_default(number);
    return result;
}

static sighandler_t set_handler(handler_setter *set, int number, sighandler_t handler) {
    sighandler_t old = set(number, handler);
    if (old != SIG_ERR && handler == SIG_DFL)
        replace_default(number);
    return old == stand_in ? SIG_DFL : old;
}

static sighandler_t on_signal(int number, sighandler_t handler) {
    return set_handler(real.signal, number, handler);
}

// What `signal` means to a program that was compiled as strict ISO C.
static sighandler_t on_sysv_signal(int number, sighandler_t handler) {
    return set_handler(real.sysv_signal, number, handler);
}

static sighandler_t on_sigset(int number, sighandler_t handler) {
    return set_handler(real.sigset, number, handler);
}

void ht_signals_watch(void (*last_words)(void)) {
    static const ht_hook hooks[] = {
        {"sigaction", on_sigaction, (void **)&real.sigaction},
        {"signal", on_signal, (void **)&real.signal},
        {"sysv_signal", on_sysv_signal, (void **)&real.sysv_signal},
        {"sigset", on_sigset, (void **)&real.sigset},
    };
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    if (!libc)
        return;
    before_dying = last_words;
    ht_hook_exports(libc, hooks, HT_COUNT(hooks));
    ht_hook_direct_imports(hooks, HT_COUNT(hooks));
    for (size_t i = 0; i < HT_COUNT(WATCHED); i++)
        replace_default(WATCHED[i]);
}
