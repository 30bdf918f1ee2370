// The most that a trace may hold. docs/format.md lists the same figures.
#ifndef HT_FORMAT_LIMITS_H
#define HT_FORMAT_LIMITS_H

enum {
    HT_LIMIT_CHUNK_BYTES = 32 << 20,  // one chunk, unpacked
    HT_LIMIT_SUMMARY_BYTES = 1 << 29, // all that opening a trace unpacks
    HT_LIMIT_PARTS = 1 << 16,
    HT_LIMIT_LAUNCHES = 1 << 20,
    HT_LIMIT_ACTIVITIES = 1 << 28,   // of one part
    HT_LIMIT_WARPS = 1 << 26,        // of one launch
    HT_LIMIT_WARP_EVENTS = 1 << 28,  // of one warp
    HT_LIMIT_SITES = 1 << 16,        // of one kernel
    HT_LIMIT_FRAMES = 1 << 10,       // of one site
    HT_LIMIT_FILES = 1 << 16,        // of one kernel
    HT_LIMIT_SOURCE_LINES = 1 << 20, // of one file
};

#endif
