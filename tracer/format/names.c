#include "format/names.h"

#include "base/bytes.h"

#include <ctype.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

// What is needed from libiberty's demangle.h, which conda-forge's copy of the library comes
// without.
int cplus_demangle_v3_callback(const char *symbol, int options,
                               void (*callback)(const char *, size_t, void *), void *opaque);
enum {
    DMGL_PARAMS = 1 << 0,
    DMGL_ANSI = 1 << 1,
    DMGL_NO_RECURSE_LIMIT = 1 << 18,
    DEMANGLE_RECURSION_LIMIT = 2048,
};

enum {
    // libiberty works on the stack, and by default gives up on a symbol longer than this.
    DEFAULT_SYMBOL_BYTES = DEMANGLE_RECURSION_LIMIT / 2,
    MAX_SYMBOL_BYTES = 1 << 16,
    LONG_SYMBOL_STACK_BYTES = MAX_SYMBOL_BYTES * 1024,
    // Back-references let a short symbol stand for an exponentially long name.
    MAX_NAME_BYTES = 1 << 20,
    MAX_WORD_BYTES = 48,
};

typedef struct demangling {
    const char *symbol;
    int options;
    ht_buffer name;
    bool ok;
    jmp_buf too_long;
} demangling;

static void collect(const char *text, size_t length, void *opaque) {
    demangling *job = opaque;
    if (job->name.size + length > MAX_NAME_BYTES)
        longjmp(job->too_long, 1); // the callback interface allocates nothing
    ht_buffer_append(&job->name, text, length);
}

static void *run_demangler(void *opaque) {
    demangling *job = opaque;
    if (setjmp(job->too_long) == 0)
        job->ok = cplus_demangle_v3_callback(job->symbol, job->options, collect, job);
    return NULL;
}

// The caller's stack may be small, so a long symbol gets a thread with one that is large enough.
static void run_demangler_on_large_stack(demangling *job) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    job->options |= DMGL_NO_RECURSE_LIMIT;
    pthread_t thread;
    if (pthread_attr_setstacksize(&attributes, LONG_SYMBOL_STACK_BYTES) == 0 &&
        pthread_create(&thread, &attributes, run_demangler, job) == 0)
        pthread_join(thread, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

// A copy that the caller may change, or NULL without memory.
static char *demangle(const char *symbol, int options, ht_arena *arena) {
    demangling job = {.symbol = symbol, .options = options};
    size_t length = strlen(symbol);
    if (length <= DEFAULT_SYMBOL_BYTES)
        run_demangler(&job);
    else if (length <= MAX_SYMBOL_BYTES)
        run_demangler_on_large_stack(&job);
    char *name = job.ok && job.name.size && !job.name.failed
                     ? ht_arena_strndup(arena, (const char *)job.name.data, job.name.size)
                     : ht_arena_strdup(arena, symbol);
    ht_buffer_free(&job.name);
    return name;
}

const char *ht_name_demangle(const char *symbol, ht_arena *arena) {
    const char *name = demangle(symbol, DMGL_PARAMS | DMGL_ANSI, arena);
    return name ? name : symbol;
}

static bool is_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

// Drops "(anonymous namespace)::", and the space in "> >".
static void drop_noise(char *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    char *out = name;
    for (const char *in = name; *in;) {
        if (strncmp(in, anonymous, sizeof anonymous - 1) == 0)
            in += sizeof anonymous - 1;
        else if (in[0] == ' ' && in[1] == '>')
            in++;
        else
            *out++ = *in++;
    }
    *out = 0;
}

static void drop_namespaces(char *name) {
    char *out = name;
    for (const char *in = name; *in;) {
        if (in[0] == ':' && in[1] == ':' && out > name && is_word(out[-1])) {
            while (out > name && is_word(out[-1]))
                out--;
            in += 2;
        } else {
            *out++ = *in++;
        }
    }
    *out = 0;
}

// Writes the name with template arguments nested deeper than `kept` as "...". False if cut short.
static bool fold(const char *name, int kept, char out[HT_SHORT_NAME_BYTES + 1]) {
    size_t size = 0;
    int depth = 0;
    for (; *name; name++) {
        depth -= *name == '>' && depth > 0;
        bool shown = depth <= kept;
        depth += *name == '<';
        size_t needed = !shown ? 0 : depth > kept ? strlen("<...") : 1;
        if (size + needed > HT_SHORT_NAME_BYTES)
            break;
        memcpy(out + size, needed == 1 ? name : "<...", needed);
        size += needed;
    }
    out[size] = 0;
    return !*name;
}

static void end_with_dots(char *name) {
    size_t size = HT_MIN(strlen(name), HT_SHORT_NAME_BYTES - strlen("..."));
    while (size && ((unsigned char)name[size] & 0xc0) == 0x80)
        size--;
    memcpy(name + size, "...", sizeof "...");
}

static void shorten(char *name, char out[HT_SHORT_NAME_BYTES + 1]) {
    drop_noise(name);
    if (fold(name, HT_SHORT_NAME_BYTES, out))
        return;
    drop_namespaces(name);
    for (int kept = HT_SHORT_NAME_BYTES / 4; kept > 0; kept--)
        if (fold(name, kept, out))
            return;
    end_with_dots(out);
}

const char *ht_name_short(const char *symbol, ht_arena *arena) {
    ht_arena scratch = {0};
    char *name = demangle(symbol, DMGL_ANSI, &scratch);
    char *brief = name ? ht_arena_alloc(arena, HT_SHORT_NAME_BYTES + 1, 1) : NULL;
    if (brief)
        shorten(name, brief);
    ht_arena_free(&scratch);
    return brief ? brief : symbol;
}

typedef struct listed_name {
    const char *symbol, *brief;
    const char *full; // only where brief is shared
    size_t index;
} listed_name;

static int compare_names(const void *left, const void *right) {
    const listed_name *a = left, *b = right;
    int order = strcmp(a->brief, b->brief);
    return order ? order : strcmp(a->symbol, b->symbol);
}

// Underscores part words here, since a generated name is often one long identifier.
static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]))
        length++;
    return length;
}

// The first word of `name` that `other` lacks, or else the word at which the two part.
static const char *telling_word(const char *name, const char *other) {
    size_t common = 0, other_length = strlen(other);
    while (name[common] && name[common] == other[common])
        common++;
    while (common && isalnum((unsigned char)name[common - 1]))
        common--;
    for (const char *at = name + common; *at;) {
        size_t length = word_length(at);
        if (isalpha((unsigned char)*at) && !memmem(other, other_length, at, length))
            return at;
        at += HT_MAX(length, 1);
    }
    return name + common;
}

// `group` holds different symbols with one short name.
static void tell_apart(listed_name *group, size_t count, ht_arena *scratch, ht_arena *arena,
                       const char **names) {
    for (size_t i = 0; i < count; i++)
        group[i].full = ht_name_demangle(group[i].symbol, scratch);
    for (size_t i = 0; i < count; i++) {
        const char *word = telling_word(group[i].full, group[i ? i - 1 : 1].full);
        int length = (int)HT_MIN(word_length(word), MAX_WORD_BYTES);
        const char *name = ht_arena_printf(arena, "%s [%.*s]", group[i].brief, length, word);
        bool unique = name && length;
        for (size_t j = 0; j < i && unique; j++)
            unique = strcmp(name, names[group[j].index]) != 0;
        if (!unique)
            name = ht_arena_printf(arena, "%s [#%zu]", group[i].brief, i + 1);
        names[group[i].index] = name ? name : group[i].symbol;
    }
}

// Moves one entry for each symbol into `distinct`, and returns how many there are.
static size_t keep_distinct(const listed_name *list, size_t count, listed_name *distinct) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || strcmp(list[i].symbol, distinct[kept - 1].symbol) != 0)
            distinct[kept++] = list[i];
    return kept;
}

void ht_names_short(const char *const *symbols, size_t count, ht_arena *arena, const char **names) {
    for (size_t i = 0; i < count; i++)
        names[i] =
            i && symbols[i] == symbols[i - 1] ? names[i - 1] : ht_name_short(symbols[i], arena);
    ht_arena scratch = {0};
    listed_name *list = ht_arena_alloc(&scratch, 2 * count, sizeof *list);
    if (!list)
        return;
    for (size_t i = 0; i < count; i++)
        list[i] = (listed_name){.symbol = symbols[i], .brief = names[i], .index = i};
    qsort(list, count, sizeof *list, compare_names);
    listed_name *distinct = list + count;
    size_t distinct_count = keep_distinct(list, count, distinct);
    for (size_t first = 0, end = 0; first < distinct_count; first = end) {
        while (end < distinct_count && strcmp(distinct[end].brief, distinct[first].brief) == 0)
            end++;
        if (end - first > 1)
            tell_apart(distinct + first, end - first, &scratch, arena, names);
    }
    for (size_t i = 1; i < count; i++)
        if (strcmp(list[i].symbol, list[i - 1].symbol) == 0)
            names[list[i].index] = names[list[i - 1].index];
    ht_arena_free(&scratch);
}
