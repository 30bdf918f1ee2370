#ifndef HT_BASE_THREAD_H
#define HT_BASE_THREAD_H

#include <sys/syscall.h>
#include <unistd.h>

// gettid, which glibc has only from 2.30.
static inline int ht_thread_id(void) {
    return (int)syscall(SYS_gettid);
}

#endif
