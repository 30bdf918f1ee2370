#include "inject/host/open_ranges.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"

enum {
    MOST_IN_PATH = 16, // of one thread, the innermost
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ht_map by_thread; // the innermost, for other threads to read
static _Thread_local ht_open_range *innermost;
static _Atomic uint32_t last_call;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void give_lock(void) {
    pthread_mutex_unlock(&lock);
}

static void survive_forks(void) {
    pthread_atfork(take_lock, give_lock, give_lock);
}

static ht_open_range **innermost_of(const void *domain) {
    ht_open_range **link = &innermost;
    while (*link && (*link)->domain != domain)
        link = &(*link)->outer;
    return link;
}

static void relink(ht_open_range **link, ht_open_range *to) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, survive_forks);
    take_lock();
    *link = to;
    ht_map_remove(&by_thread, (uintptr_t)pthread_self());
    if (innermost)
        ht_map_put(&by_thread, (uintptr_t)pthread_self(), (ht_map_value){.pointer = innermost});
    give_lock();
}

void ht_open_ranges_push(ht_open_range *range) {
    const ht_open_range *parent = *innermost_of(range->domain);
    range->depth = parent ? parent->depth + 1 : 0;
    range->outer = innermost;
    relink(&innermost, range);
}

ht_open_range *ht_open_ranges_pop(const void *domain) {
    ht_open_range **link = innermost_of(domain), *popped = *link;
    if (popped)
        relink(link, popped->outer);
    return popped;
}

static const char *prepend(const ht_open_range *range, const char *path, ht_arena *arena) {
    for (int i = 0; range && i < MOST_IN_PATH; i++, range = range->outer)
        path = ht_arena_printf(arena, "%s%s%s", range->name, path ? "/" : "", path ? path : "");
    return path;
}

const char *ht_open_ranges_path(uintptr_t caller, ht_arena *arena) {
    const char *path = prepend(innermost, NULL, arena);
    if (!caller || caller == (uintptr_t)pthread_self())
        return path;
    take_lock();
    const ht_map_value *found = ht_map_get(&by_thread, caller);
    path = prepend(found ? found->pointer : NULL, path, arena);
    give_lock();
    return path;
}

void ht_open_ranges_note_call(uint32_t correlation) {
    atomic_store_explicit(&last_call, correlation, memory_order_relaxed);
}

uint32_t ht_open_ranges_last_call(void) {
    return atomic_load_explicit(&last_call, memory_order_relaxed);
}
