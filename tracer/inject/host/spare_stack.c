#include "inject/host/spare_stack.h"

#include <sys/mman.h>
#include <ucontext.h>

#include "inject/host/host.h"

enum {
    AMPLE_BYTES = 1 << 20,
};

// At the top of a spare stack's memory.
typedef struct visit {
    ucontext_t home, away;
    void (*body)(void *);
    void *argument;
} visit;

static pthread_key_t owner; // frees a thread's spare stack when it ends
static bool has_owner;
static _Thread_local struct {
    uintptr_t low, high; // of the thread's own stack
    bool is_measured;
    visit *visit; // under way
} here;

static void measure(void) {
    pthread_attr_t attributes;
    void *low;
    size_t size;
    here.is_measured = true;
    if (pthread_getattr_np(pthread_self(), &attributes))
        return;
    if (!pthread_attr_getstack(&attributes, &low, &size)) {
        here.low = (uintptr_t)low;
        here.high = here.low + size;
    }
    pthread_attr_destroy(&attributes);
}

static bool has_room(void) {
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (!here.is_measured)
        measure();
    return here.visit || (frame >= here.low + AMPLE_BYTES && frame < here.high);
}

static void release(void *stack) {
    munmap(stack, HT_STACK_BYTES);
}

static void create_owner(void) {
    has_owner = !pthread_key_create(&owner, release);
}

static char *spare_stack(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_owner);
    char *stack = has_owner ? pthread_getspecific(owner) : NULL;
    if (stack || !has_owner)
        return stack;
    stack = mmap(NULL, HT_STACK_BYTES, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED)
        return NULL;
    mprotect(stack, 1, PROT_NONE);
    pthread_setspecific(owner, stack);
    return stack;
}

static void arrive(void) {
    here.visit->body(here.visit->argument);
}

static void call_on(char *stack, void (*body)(void *), void *argument) {
    here.visit = (visit *)(stack + HT_STACK_BYTES) - 1;
    here.visit->body = body;
    here.visit->argument = argument;
    getcontext(&here.visit->away);
    here.visit->away.uc_stack =
        (stack_t){.ss_sp = stack, .ss_size = HT_STACK_BYTES - sizeof(visit)};
    here.visit->away.uc_link = &here.visit->home;
    makecontext(&here.visit->away, arrive, 0);
    swapcontext(&here.visit->home, &here.visit->away);
    here.visit = NULL;
}

void ht_spare_stack_call(void (*body)(void *), void *argument) {
    char *stack = has_room() ? NULL : spare_stack();
    if (stack)
        call_on(stack, body, argument);
    else
        body(argument);
}
