// The most that a trace may hold. docs/format.md lists the same figures.
#ifndef HT_FORMAT_LIMITS_H
#define HT_FORMAT_LIMITS_H

enum {
    HT_LIMIT_CHUNKS = 1 << 23,        // of one file
    HT_LIMIT_CHUNK_BYTES = 1 << 25,   // one chunk, unpacked
    HT_LIMIT_CHUNK_ITEMS = 1 << 16,   // the rows or events of one chunk
    HT_LIMIT_SUMMARY_BYTES = 1 << 29, // what an open trace keeps unpacked
    HT_LIMIT_LAUNCHES = 1 << 20,
    HT_LIMIT_METRICS = 1 << 22,    // of one part
    HT_LIMIT_ACTIVITIES = 1 << 27, // of one part
    HT_LIMIT_WARPS = 1 << 25,      // of one launch
    HT_LIMIT_SMS = 256,            // SM ids are below this
    HT_LIMIT_CTA_THREADS = 1024,
    HT_LIMIT_CLUSTER_CTAS = 256,
    HT_LIMIT_SITES = 1 << 16,        // of one kernel
    HT_LIMIT_FRAMES = 1 << 10,       // of one site
    HT_LIMIT_FILES = 1 << 16,        // of one kernel
    HT_LIMIT_SOURCE_LINES = 1 << 20, // of one file
    HT_LIMIT_BLOCKS = 1 << 16,       // of one kernel; also the successors and the work of a block
    HT_LIMIT_LISTED = 1 << 17,       // instructions of a kernel that has a listing
    HT_LIMIT_WARNINGS = 64,          // of one kernel
    HT_LIMIT_LOOPS = 1 << 12,        // of one kernel
    HT_LIMIT_TENSORS = 64,           // of one launch
    HT_LIMIT_PYTHON_FRAMES = 64,     // of one origin
    HT_LIMIT_SHAPES = 1 << 20,       // records, of one part
    HT_LIMIT_PERIODS = 1 << 22,      // of one part
};

#endif
