#include "timeline/briefs.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 1024,
    MOST_NAMES = 4096, // each is held against all the others
    LEAST_SKIPPED = 5  // bytes; "…" would save nothing on fewer
};

// Bytes past ASCII count, so that no character is split.
static bool is_in_word(char byte) {
    return isalnum((unsigned char)byte) || byte & 0x80;
}

// Keeps the word at `at`; or the next, or the last, if none is there.
static void keep_word(const char *name, size_t at, bool *kept) {
    size_t first = at;
    while (name[first] && !is_in_word(name[first]))
        first++;
    while (first > 0 && !is_in_word(name[first]))
        first--;
    while (first > 0 && is_in_word(name[first - 1]))
        first--;
    for (; is_in_word(name[first]); first++)
        kept[first] = true;
}

// The longest word most often says what the kernel is: a class's name, or a tile's shape.
static void keep_longest_word(const char *name, bool *kept) {
    size_t longest = 0, longest_end = 0, run = 0;
    for (size_t at = 0; name[at]; at++) {
        run = is_in_word(name[at]) ? run + 1 : 0;
        if (run > longest) {
            longest = run;
            longest_end = at;
        }
    }
    keep_word(name, longest_end, kept);
}

static const char *brief_of(const char *name, const char *const *names, size_t count,
                            ht_arena *arena) {
    size_t length = strlen(name), written = 0;
    if (length >= LONGEST_NAME)
        return name;
    bool kept[LONGEST_NAME] = {0}, has_kin = false;
    keep_word(name, 0, kept);
    for (size_t i = 0; i < count; i++) {
        size_t shared = 0;
        while (name[shared] && name[shared] == names[i][shared])
            shared++;
        if (name[shared] == names[i][shared] || shared < LEAST_SKIPPED || kept[shared])
            continue;
        has_kin = true;
        keep_word(name, shared, kept);
    }
    if (!has_kin)
        return name;
    keep_longest_word(name, kept);
    char *brief = HT_NEW(arena, char, length + 1);
    for (size_t first = 0, past = 0; first < length; first = past) {
        while (past < length && kept[past] == kept[first])
            past++;
        bool skipped = !kept[first] && past - first >= LEAST_SKIPPED;
        written += (size_t)snprintf(brief + written, length + 1 - written, "%.*s",
                                    (int)(past - first), skipped ? "…" : name + first);
    }
    return brief;
}

const char **ht_briefs_of(const char *const *names, size_t count, ht_arena *arena) {
    const char **briefs = HT_NEW(arena, const char *, count + 1);
    const char **distinct = NULL;
    size_t *kinds = HT_NEW(arena, size_t, count + 1), kind_count = 0;
    for (size_t i = 0; i < count && kind_count <= MOST_NAMES; i++) {
        while (kinds[i] < kind_count && strcmp(distinct[kinds[i]], names[i]) != 0)
            kinds[i]++;
        if (kinds[i] == kind_count)
            *HT_PUSH(arena, distinct, kind_count) = names[i];
    }
    const char **abridged = HT_NEW(arena, const char *, kind_count + 1);
    for (size_t i = 0; i < kind_count && kind_count <= MOST_NAMES; i++)
        abridged[i] = brief_of(distinct[i], distinct, kind_count, arena);
    for (size_t i = 0; i < count; i++)
        briefs[i] = kind_count <= MOST_NAMES ? abridged[kinds[i]] : names[i];
    return briefs;
}
