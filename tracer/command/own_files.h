// Tells the files that hopper-trace wrote from the user's, which it never replaces.
#ifndef HT_COMMAND_OWN_FILES_H
#define HT_COMMAND_OWN_FILES_H

// Most of our formats are known by how they begin. The others end with this, or close to it.
#define HT_SIGNATURE "Written by hopper-trace."

typedef enum ht_file_kind {
    HT_FILE_NOTHING_TO_LOSE, // absent, empty, a device or a pipe
    HT_FILE_TRACE,
    HT_FILE_OUTPUT, // a report, an export, a picture or a patched cubin
    HT_FILE_FOREIGN,
} ht_file_kind;

// By its contents. Follows links.
ht_file_kind ht_file_kind_of(const char *path);

#endif
